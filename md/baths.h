/* Thermostats, atom by atom.
 *
 * Langevin adds a drag and a noise to the force, as LAMMPS's fix langevin does. With u uniform between -1/2
 * and 1/2:
 *
 *     f += -m v / damping + u sqrt(24 m kT / (damping dt))
 *
 * Rescale (Berendsen and others, J. Chem. Phys. 81, 3684) and csvr (Bussi and others, J. Chem. Phys. 126,
 * 014101) scale the velocities of a slice's atoms about their flow. Their kinetic energy K, of n degrees of
 * freedom and with a target of K0 = n kT / 2, becomes
 *
 *     rescale    K + (K0 - K) dt / damping
 *     csvr       (sqrt(c K) + g sqrt(e))^2 + e chi^2(n - 1)
 *
 * where c = exp(-dt / damping), e = (1 - c) kT / 2, and g is a standard normal number. They take K from the
 * sums that the beat before left in the report. Those are of velocities between two steps, whose m v^2
 * exceeds that on the step by m (dt f / 2m)^2 on average. So kT is raised by as much, to give the temperature
 * that LAMMPS's would. All random numbers follow from the seed, the step, the thermostat, and the atom's id
 * or the slice. */
#ifndef RMD_BATHS_H
#define RMD_BATHS_H

#include "md/details.h"
#include "md/observables.h"
#include "md/tiles.h"

#include <Random123/philox.h>

/* This code is compiled for any CPU, where fma may be a slow call. */
#ifdef __CUDACC__
#define RMD_FMA fma
#else
#define RMD_FMA(a, b, c) ((a) * (b) + (c))
#endif

/* What a thermostat does to a slice in one step. */
typedef struct {
    double strength; /* Langevin: the noise for a mass of 1. Else the factor on the velocities */
    double flow[3];
} rmd_bath_setting;

/* An atom on its way through a step. */
typedef struct {
    double position[3], velocity[3];
    double force[3]; /* from its pairs */
    double drag[3];  /* from Langevin thermostats */
    double mass, per_mass, root_mass;
    uint32_t species;
} rmd_mover;

/* Where a tile's sums for the thermostats go. The lanes of a warp add theirs up together, straight into the
 * report. A CPU thread gathers its own, and then calls rmd_flush_baths. */
typedef struct {
    uint64_t *words;
#ifndef __CUDACC__
    double sums[RMD_MAX_THERMOSTATS][RMD_BATH_VALUES];
#endif
} rmd_bath_tally;

RMD_INLINE uint64_t *rmd_bath_words(const rmd_physics *physics, const rmd_slot *slot, uint32_t beat)
{
    return slot->baths + (size_t)beat * physics->baths * RMD_BATH_WORDS;
}

RMD_INLINE void rmd_tally_bath(rmd_bath_tally *tally, uint32_t bath, int first, int count,
                               const double *values)
{
#ifdef __CUDACC__
    double mine = rmd_sums_of_lanes(values, count);
    if (mine != 0)
        rmd_fixed_add(tally->words + bath * RMD_BATH_WORDS + (first + RMD_LANE) * RMD_FIXED_WORDS, mine);
#else
    for (int i = 0; i < count; i++)
        tally->sums[bath][first + i] += values[i];
#endif
}

#ifndef __CUDACC__
RMD_INLINE void rmd_start_baths(const rmd_physics *physics, const rmd_slot *slot, uint32_t beat,
                                rmd_bath_tally *tally)
{
    tally->words = rmd_bath_words(physics, slot, beat);
    for (size_t i = 0; i < (size_t)physics->baths * RMD_BATH_VALUES; i++)
        tally->sums[i / RMD_BATH_VALUES][i % RMD_BATH_VALUES] = 0;
}

RMD_INLINE void rmd_flush_baths(const rmd_physics *physics, const rmd_bath_tally *tally)
{
    for (size_t i = 0; i < (size_t)physics->baths * RMD_BATH_VALUES; i++)
        rmd_fixed_add(tally->words + i * RMD_FIXED_WORDS,
                      tally->sums[i / RMD_BATH_VALUES][i % RMD_BATH_VALUES]);
}
#endif

/* Steps stay below 2^60, which leaves room for the thermostat's number. */
RMD_INLINE philox4x32_ctr_t rmd_draw_bits(int64_t seed, int64_t step, uint32_t bath, uint64_t subject)
{
    philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)((uint64_t)seed >> 32)}};
    philox4x32_ctr_t counter = {
        {(uint32_t)subject, (uint32_t)(subject >> 32), (uint32_t)step, (uint32_t)(step >> 32) | bath << 28}};
    return philox4x32(counter, key);
}

/* In (-1/2, 1/2). */
RMD_INLINE double rmd_uniform_of(uint32_t bits)
{
    return RMD_FMA((double)(int32_t)bits, 0x1p-32, 0x1p-33);
}

RMD_INLINE void rmd_draw_uniform(int64_t seed, int64_t step, uint32_t bath, uint64_t subject,
                                 double uniform[4])
{
    philox4x32_ctr_t bits = rmd_draw_bits(seed, step, bath, subject);
    for (int i = 0; i < 4; i++)
        uniform[i] = rmd_uniform_of(bits.v[i]);
}

/* A normal number (Box and Muller), and a uniform one in (0, 1). */
RMD_INLINE double rmd_draw_normal(int64_t seed, int64_t step, uint32_t bath, uint64_t subject,
                                  double *uniform)
{
    double drawn[4];
    rmd_draw_uniform(seed, step, bath, subject, drawn);
    *uniform = drawn[2] + 0.5;
    /* In single precision, which is ample for noise, and keeps the GPU's kernels small. */
    return sqrtf(-2 * logf((float)(drawn[0] + 0.5))) * sinf((float)(2 * M_PI * drawn[1]));
}

/* chi^2 of `freedom` degrees, from a gamma distribution (Marsaglia and Tsang, ACM Trans. Math. Softw. 26,
 * 363). Each try takes the next subject. */
RMD_INLINE double rmd_draw_chi_squared(int64_t seed, int64_t step, uint32_t bath, uint64_t subject,
                                       double freedom)
{
    double uniform = 0;
    if (freedom < 2) {
        double normal = rmd_draw_normal(seed, step, bath, subject, &uniform);
        return freedom * normal * normal;
    }
    double d = freedom / 2 - 1.0 / 3;
    for (;; subject++) {
        double normal = rmd_draw_normal(seed, step, bath, subject, &uniform);
        double root = 1 + normal / sqrt(9 * d);
        double v = root * root * root;
        if (v > 0 && log(uniform) < 0.5 * normal * normal + d * (1 - v + log(v)))
            return 2 * d * v;
    }
}

/* kT at this beat. */
RMD_INLINE double rmd_bath_target(const rmd_physics *physics, const rmd_slot *slot, uint32_t beat,
                                  uint32_t index)
{
    const int64_t *ramp = physics->details->baths[index].ramp;
    const rmd_target *target = &slot->targets[index];
    int64_t step = slot->first_step + beat - 1;
    if (step >= ramp[1])
        return target->to;
    double done = (double)RMD_MAX(step - ramp[0], 0) / (double)RMD_MAX(ramp[1] - ramp[0], 1);
    return target->from + done * (target->to - target->from);
}

RMD_INLINE rmd_bath_setting rmd_set_langevin(const rmd_physics *physics, const rmd_slot *slot, uint32_t beat,
                                             uint32_t index)
{
    double power = rmd_bath_target(physics, slot, beat, index) * physics->details->baths[index].rate;
    rmd_bath_setting setting = {sqrt(24 * power / physics->timestep), {0, 0, 0}};
    return setting;
}

RMD_INLINE rmd_bath_setting rmd_set_bath(const rmd_physics *physics, const rmd_slot *slot, uint32_t beat,
                                         uint32_t index)
{
    const rmd_bath *bath = &physics->details->baths[index];
    if (bath->style == RMD_LANGEVIN)
        return rmd_set_langevin(physics, slot, beat, index);
    int64_t step = slot->first_step + beat - 1;
    double kt = rmd_bath_target(physics, slot, beat, index);
    double share = RMD_MIN(physics->timestep * bath->rate, 1.0);
    rmd_bath_setting setting = {1, {0, 0, 0}};
    const uint64_t *words = rmd_bath_words(physics, slot, beat - 1) + (size_t)index * RMD_BATH_WORDS;
    double atoms = rmd_fixed_sum(words, RMD_BATH_ATOMS);
    double squares = rmd_fixed_sum(words, RMD_BATH_SQUARES);
    double thermal = squares;
    for (int axis = 0; axis < 3 && atoms > 1; axis++) {
        double momentum = rmd_fixed_sum(words, RMD_BATH_MOMENTUM + axis);
        double flow = momentum / rmd_fixed_sum(words, RMD_BATH_MASS);
        thermal -= flow * momentum;
        setting.flow[axis] = flow / physics->per_speed_unit;
    }
    /* Below this, what looks like heat is the rounding of the sums, and there is nothing to scale. */
    if (atoms < 2 || thermal <= 1e-12 * squares + 0x1p-56 * atoms)
        return setting;
    double components = bath->acts[0] + bath->acts[1] + bath->acts[2];
    double freedom = components * (atoms - 1);
    /* The sort knows no forces, so the later beats make up for the first. */
    double weight = slot->steps > 1 ? slot->steps / (slot->steps - 1.0) : 0;
    double excess = weight * rmd_fixed_sum(words, RMD_BATH_KICKS) / (components * atoms);
    double ratio = (kt * physics->per_energy_unit + excess) / thermal; /* kT / 2K */
    if (bath->style == RMD_RESCALE) {
        setting.strength = sqrt(1 + share * (freedom * ratio - 1));
        return setting;
    }
    uint64_t subject = (uint64_t)slot->slice << 32;
    double kept = exp(-share);
    double unused = 0;
    double along =
        sqrt(kept) + sqrt((1 - kept) * ratio) * rmd_draw_normal(bath->seed, step, index, subject, &unused);
    setting.strength =
        sqrt(along * along +
             (1 - kept) * ratio * rmd_draw_chi_squared(bath->seed, step, index, subject + 1, freedom - 1));
    return setting;
}

RMD_INLINE bool rmd_bath_holds(const rmd_cells *cells, const rmd_bath *bath, const rmd_mover *atom)
{
    if (atom->mass == 0 || bath->everywhere)
        return atom->mass > 0;
    double position[3];
    for (int axis = 0; axis < 3; axis++) {
        double images = floor((atom->position[axis] - cells->low[axis]) * bath->per_period[axis]);
        position[axis] = atom->position[axis] - images * cells->length[axis];
    }
    return rmd_region_holds(&bath->region, position);
}

/* Adds a Langevin force, and tallies its work over the kick: up to the observed velocity, and after it. */
RMD_INLINE void rmd_add_drag(const rmd_physics *physics, uint32_t index, const rmd_bath_setting *setting,
                             int64_t step, int64_t id, double lag, rmd_mover *atom, rmd_bath_tally *tally)
{
    const rmd_bath *bath = &physics->details->baths[index];
    double heat[2] = {0, 0};
    if (rmd_bath_holds(&physics->cells, bath, atom)) {
        double noise[4];
        double power = 0;
        double growth = 0;
        rmd_draw_uniform(bath->seed, step, index, (uint64_t)id, noise);
        double amplitude = atom->root_mass * setting->strength;
        double friction = -atom->mass * bath->rate;
        for (int axis = 0; axis < 3; axis++) {
            double force =
                bath->acts[axis] * RMD_FMA(amplitude, noise[axis], friction * atom->velocity[axis]);
            power = RMD_FMA(force, atom->velocity[axis], power);
            growth = RMD_FMA(force, RMD_FMA(0.5, atom->force[axis] + force, atom->drag[axis]), growth);
            atom->drag[axis] += force;
        }
        double half_step = 0.5 * physics->timestep;
        growth *= atom->per_mass;
        heat[0] = lag * (power + lag * growth) * physics->per_energy_unit;
        heat[1] = half_step * (power + (2 * lag + half_step) * growth) * physics->per_energy_unit;
    }
    rmd_tally_bath(tally, index, RMD_BATH_EARLY_HEAT, 2, heat);
}

/* Scales the velocity about the flow, and tallies what that adds to the kinetic energy on the step. */
RMD_INLINE void rmd_scale_velocity(const rmd_physics *physics, uint32_t index,
                                   const rmd_bath_setting *setting, double lag, rmd_mover *atom,
                                   rmd_bath_tally *tally)
{
    const rmd_bath *bath = &physics->details->baths[index];
    double heat = 0;
    if (rmd_bath_holds(&physics->cells, bath, atom)) {
        for (int axis = 0; axis < 3; axis++) {
            double change =
                bath->acts[axis] * (setting->strength - 1) * (atom->velocity[axis] - setting->flow[axis]);
            heat += change * (atom->mass * (atom->velocity[axis] + 0.5 * change) +
                              lag * (atom->force[axis] + atom->drag[axis]));
            atom->velocity[axis] += change;
        }
        heat *= physics->per_energy_unit;
    }
    rmd_tally_bath(tally, index, RMD_BATH_LATE_HEAT, 1, &heat);
}

/* Leaves the sums from which the scaling thermostats are set for the next beat. */
RMD_INLINE void rmd_measure_baths(const rmd_physics *physics, const rmd_mover *atom, rmd_bath_tally *tally)
{
    for (uint32_t index = 0; index < physics->baths; index++) {
        if (!(physics->scaling >> index & 1))
            continue;
        const rmd_bath *bath = &physics->details->baths[index];
        double values[RMD_BATH_VALUES] = {0};
        if (rmd_bath_holds(&physics->cells, bath, atom)) {
            double half_kick = 0.5 * physics->timestep * atom->per_mass * physics->per_speed_unit;
            values[RMD_BATH_ATOMS] = 1;
            values[RMD_BATH_MASS] = atom->mass * physics->per_mass_unit;
            for (int axis = 0; axis < 3; axis++) {
                double speed = bath->acts[axis] * atom->velocity[axis] * physics->per_speed_unit;
                values[RMD_BATH_MOMENTUM + axis] = values[RMD_BATH_MASS] * speed;
                values[RMD_BATH_SQUARES] += values[RMD_BATH_MASS] * speed * speed;
                double kick = bath->acts[axis] * half_kick * (atom->force[axis] + atom->drag[axis]);
                values[RMD_BATH_KICKS] += values[RMD_BATH_MASS] * kick * kick;
            }
        }
        rmd_tally_bath(tally, index, RMD_BATH_ATOMS, RMD_BATH_VALUES - RMD_BATH_ATOMS,
                       values + RMD_BATH_ATOMS);
    }
}

#endif
