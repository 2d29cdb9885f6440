/* One step of one atom, as both back ends take it.
 *
 * The potential is Lennard-Jones, cut at r_c and, with `shift`, raised to be 0 there (Allen and Tildesley,
 * Computer Simulation of Liquids). With s = sigma / r and d the vector from the neighbour to the atom:
 *
 *     u = 4 epsilon s^6 (s^6 - 1)          f = (48 epsilon / sigma) s^8 (s^6 - 1/2) d / sigma
 *
 * Every atom sums over all its neighbours and takes half of each pair's energy and virial d f, so nothing is
 * ever added to another atom.
 *
 * The integrator is velocity Verlet with both half kicks in one. Velocities trail positions by `lag`, which
 * is 0 at the start of a run and half a timestep after its first step:
 *
 *     observed v = v + lag f / m           v += (lag + dt / 2) f / m           x += dt v
 *
 * A reflecting face mirrors the new position and velocity, as LAMMPS's fix wall/reflect does. */
#ifndef RMD_STEP_H
#define RMD_STEP_H

#include "md/migrate.h"
#include "md/tiles.h"

/* What a dummy's staged coordinates are: out of every atom's reach, and still finite when squared. */
#define RMD_FAR_AWAY 1e9

/* An atom's sums over its pairs, in reduced units and without their constant factors. */
typedef struct {
    double force[3];
    double energy;
    double virial[6];
} rmd_pair_sums;

/* The arrays of a slice in one phase. */
typedef struct {
    const rmd_slot *slot;
    const double *from;
    double *to, *velocities;
    uint32_t count, phase;
    double lag;
    bool moves; /* not in the closing pass */
} rmd_stepper;

/* An atom at an observed step. */
typedef struct {
    double position[3]; /* in the box */
    double velocity[3], force[3];
    double energy, virial[6];
    rmd_tag tag;
} rmd_observed;

RMD_INLINE rmd_stepper rmd_make_stepper(const rmd_physics *physics, const rmd_slot *slot, uint32_t phase)
{
    rmd_stepper stepper = {slot,
                           rmd_positions(slot, phase),
                           rmd_positions(slot, phase + 1),
                           rmd_velocities(slot),
                           slot->tally.count,
                           phase,
                           phase == 1 ? slot->lag : 0.5 * physics->timestep,
                           slot->steps > 0};
    return stepper;
}

RMD_INLINE bool rmd_job_observes(const rmd_job *job, const void *frame)
{
    return job->sums_at || job->profile_at || job->grid_at || frame;
}

RMD_INLINE int64_t rmd_atom_id(const rmd_stepper *stepper, uint32_t index)
{
    return ((const int64_t *)rmd_field_array(stepper->slot->block, stepper->count, RMD_FIELD_ID))[index];
}

/* An atom that blows up is reported and left where it is, at rest, so the rest of the pass stays finite. */
RMD_INLINE void rmd_move_atom(const rmd_physics *physics, const rmd_stepper *stepper, uint32_t index,
                              const double force[3])
{
    const rmd_cells *cells = &physics->cells;
    double kick = (stepper->lag + 0.5 * physics->timestep) * physics->per_mass * physics->force_unit;
    double position[3];
    double velocity[3];
    bool sound = true;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t at = rmd_component(cells, axis, stepper->count, index);
        position[axis] = stepper->from[at];
        velocity[axis] = stepper->velocities[at] + kick * force[axis];
        sound &= fabs(physics->timestep * velocity[axis]) < physics->farthest;
    }
    if (!sound) {
        bool finite = isfinite(velocity[0] + velocity[1] + velocity[2]);
        if (stepper->moves || !finite)
            rmd_atomic_max(&rmd_survey_of(stepper->slot)->fault,
                           rmd_fault_code(stepper->phase, finite ? RMD_FAULT_TOO_FAST : RMD_FAULT_NOT_FINITE,
                                          rmd_atom_id(stepper, index)));
        velocity[0] = velocity[1] = velocity[2] = 0;
    }
    if (!stepper->moves)
        return;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t at = rmd_component(cells, axis, stepper->count, index);
        double moved = position[axis] + physics->timestep * velocity[axis];
        if (!cells->periodic[axis] && (moved < cells->low[axis] || moved > cells->high[axis])) {
            double face = moved < cells->low[axis] ? cells->low[axis] : cells->high[axis];
            moved = face + (face - moved);
            velocity[axis] = -velocity[axis];
        }
        stepper->to[at] = moved;
        stepper->velocities[at] = velocity[axis];
    }
}

/* Before rmd_move_atom. */
RMD_INLINE rmd_observed rmd_observe_atom(const rmd_physics *physics, const rmd_stepper *stepper,
                                         uint32_t index, const rmd_pair_sums *pairs)
{
    rmd_observed atom;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t at = rmd_component(&physics->cells, axis, stepper->count, index);
        atom.force[axis] = physics->force_unit * pairs->force[axis];
        atom.position[axis] = stepper->from[at];
        atom.velocity[axis] = stepper->velocities[at] + stepper->lag * physics->per_mass * atom.force[axis];
    }
    atom.energy = physics->energy_unit * pairs->energy;
    for (int i = 0; i < 6; i++)
        atom.virial[i] = physics->virial_unit * pairs->virial[i];
    atom.tag = ((const rmd_tag *)rmd_field_array(stepper->slot->block, stepper->count, RMD_FIELD_TAG))[index];
    rmd_wrap_atom(&physics->cells, atom.position, &atom.tag);
    return atom;
}

RMD_INLINE void rmd_add_to_sums(const rmd_observed *atom, double sums[RMD_SUMS])
{
    const double *v = atom->velocity;
    double products[6] = {v[0] * v[0], v[1] * v[1], v[2] * v[2], v[0] * v[1], v[0] * v[2], v[1] * v[2]};
    sums[RMD_SUM_ENERGY] += atom->energy;
    for (int i = 0; i < 6; i++) {
        sums[RMD_SUM_VELOCITIES + i] += products[i];
        sums[RMD_SUM_VIRIAL + i] += atom->virial[i];
    }
}

RMD_INLINE void rmd_add_to_frame(const rmd_cells *cells, const rmd_stepper *stepper, uint32_t index,
                                 const rmd_observed *atom, void *frame)
{
    uint32_t count = stepper->count;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t at = rmd_component(cells, axis, count, index);
        ((double *)rmd_field_array(frame, count, RMD_FIELD_POSITION))[at] = atom->position[axis];
        ((double *)rmd_field_array(frame, count, RMD_FIELD_VELOCITY))[at] = atom->velocity[axis];
        ((double *)rmd_field_array(frame, count, RMD_FRAME_FORCE))[at] = atom->force[axis];
    }
    ((int64_t *)rmd_field_array(frame, count, RMD_FIELD_ID))[index] = rmd_atom_id(stepper, index);
    ((rmd_tag *)rmd_field_array(frame, count, RMD_FIELD_TAG))[index] = atom->tag;
    ((double *)rmd_field_array(frame, count, RMD_FRAME_ENERGY))[index] = atom->energy;
}

/* The atom's cell in a mesh over the box; axis 2 runs fastest. */
RMD_INLINE uint32_t rmd_mesh_cell(const rmd_cells *cells, const rmd_mesh *mesh, const rmd_observed *atom)
{
    int32_t cell = 0;
    for (int axis = 0; axis < 3; axis++)
        cell = cell * mesh->count[axis] +
               rmd_part_of(atom->position[axis] - cells->low[axis], mesh->per_width[axis], mesh->count[axis]);
    return (uint32_t)cell;
}

RMD_INLINE void rmd_bin_values(const rmd_physics *physics, const rmd_observed *atom,
                               double values[RMD_PROFILE_VALUES])
{
    double unit = physics->per_speed_unit;
    values[RMD_BIN_ATOMS] = 1;
    for (int axis = 0; axis < 3; axis++) {
        double speed = atom->velocity[axis] * unit;
        values[RMD_BIN_VELOCITY + axis] = speed;
        values[RMD_BIN_SQUARES + axis] = speed * speed;
        values[RMD_BIN_VIRIAL + axis] = atom->virial[axis] * physics->per_mass * unit * unit;
    }
}

RMD_INLINE void rmd_add_pair(const rmd_physics *physics, const double d[3], rmd_pair_sums *sums)
{
    double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    if (r2 >= physics->cutoff_squared)
        return;
    double s2 = 1 / r2;
    double s6 = s2 * s2 * s2;
    double scale = s6 * s2 * (s6 - 0.5);
    sums->energy += s6 * (s6 - 1) - physics->energy_shift;
    for (int axis = 0; axis < 3; axis++) {
        sums->force[axis] += scale * d[axis];
        sums->virial[axis] += scale * d[axis] * d[axis];
    }
    sums->virial[3] += scale * d[0] * d[1];
    sums->virial[4] += scale * d[0] * d[2];
    sums->virial[5] += scale * d[1] * d[2];
}

/* For a tile whose halo is too large to stage: tries every atom of the nine runs round this one, straight
 * from the slices' arrays and in double precision. */
RMD_INLINE rmd_pair_sums rmd_sum_unlisted(const rmd_physics *physics, const rmd_tile *tile,
                                          const rmd_run *runs, int row, uint32_t index)
{
    const rmd_cells *cells = &physics->cells;
    const rmd_run *own = &runs[rmd_halo_row(tile, 1, row)];
    rmd_pair_sums sums = {{0, 0, 0}, 0, {0, 0, 0, 0, 0, 0}};
    double at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = own->positions[rmd_component(cells, axis, own->stride, index)];
    for (int i = 0; i < 9; i++) {
        const rmd_run *run = &runs[rmd_halo_row(tile, i / 3, row + i % 3 - 1)];
        for (int32_t other = run->first; other < run->end; other++) {
            uint32_t atom = 0;
            double shift[3] = {run->shift[0], run->shift[1],
                               rmd_run_image(run, other, &atom) * cells->length[2]};
            double d[3];
            for (int axis = 0; axis < 3; axis++)
                d[axis] =
                    (at[axis] - run->positions[rmd_component(cells, axis, run->stride, atom)] - shift[axis]) *
                    physics->per_sigma;
            if (run != own || other != (int32_t)index)
                rmd_add_pair(physics, d, &sums);
        }
    }
    return sums;
}

#endif
