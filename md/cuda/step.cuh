// A step: force, kick and drift in one kernel, a block for each tile. md/step.h has the equations. Here
// `Real` is the type of the pair arithmetic; the variant that observes computes the forces with the very same
// operations.
#pragma once

#include "md/cuda/halo.cuh"
#include "md/cuda/observe.cuh"

// The hardware's approximation is good to one unit in the last place of a float.
RMD_INLINE float reciprocal(float value)
{
    float result;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
    return result;
}

// One third-order refinement takes it to double precision, without the special cases of a full division.
RMD_INLINE double reciprocal(double value)
{
    double guess;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(value));
    double error = fma(-value, guess, 1.0);
    return fma(guess, fma(error, error, error), guess);
}

template <class Real, bool OBSERVE> struct pair_summer {
    point<Real> at;
    Real cutoff_squared, energy_shift;
    Real force[3] = {}, energy = 0, virial[6] = {};

    __device__ void add(uint32_t place)
    {
        const point<Real> other = staged_points<Real>()[place];
        Real d[3] = {at.x - other.x, at.y - other.y, at.z - other.z};
        Real r2 = fma(d[0], d[0], fma(d[1], d[1], d[2] * d[2]));
        bool within = r2 < cutoff_squared;
        Real s2 = reciprocal(r2);
        s2 = within ? s2 : 0;
        Real s4 = s2 * s2;
        Real scale = s4 * s4 * fma(s4, s2, Real(-0.5));
        for (int axis = 0; axis < 3; axis++)
            force[axis] = fma(scale, d[axis], force[axis]);
        if constexpr (OBSERVE) {
            Real s6 = s4 * s2;
            Real fx = scale * d[0];
            Real fy = scale * d[1];
            energy += fma(s6, s6 - 1, within ? -energy_shift : 0);
            virial[0] = fma(fx, d[0], virial[0]);
            virial[1] = fma(fy, d[1], virial[1]);
            virial[2] = fma(scale * d[2], d[2], virial[2]);
            virial[3] = fma(fx, d[1], virial[3]);
            virial[4] = fma(fx, d[2], virial[4]);
            virial[5] = fma(fy, d[2], virial[5]);
        }
    }

    __device__ rmd_pair_sums sums() const
    {
        return {{force[0], force[1], force[2]},
                energy,
                {virial[0], virial[1], virial[2], virial[3], virial[4], virial[5]}};
    }
};

// Lists are read once a step and are far larger than any cache: they are loaded two words ahead of their use,
// and marked as streaming, so that they do not push out the positions that neighbouring tiles share.
template <class Real, bool OBSERVE>
RMD_INLINE rmd_pair_sums sum_list(const rmd_physics &physics, const uint2 *list, uint32_t *index)
{
    uint2 head = __ldcs(list);
    uint2 word = __ldcs(list + RMD_GROUP);
    uint2 next = __ldcs(list + 2 * RMD_GROUP);
    *index = head.x;
    pair_summer<Real, OBSERVE> summer = {staged_points<Real>()[head.y & 0xffff], Real(physics.cutoff_squared),
                                         Real(physics.energy_shift)};
    list += 3 * RMD_GROUP;
    for (int left = (head.y >> 16) / RMD_ENTRIES_PER_WORD; left > 0; left--, list += RMD_GROUP) {
        uint2 entries = word;
        word = next;
        if (left > 2)
            next = __ldcs(list);
        summer.add(entries.x & 0xffff);
        summer.add(entries.x >> 16);
        summer.add(entries.y & 0xffff);
        summer.add(entries.y >> 16);
    }
    return summer.sums();
}

// LISTED picks the tiles that this kernel takes: those with lists, or those without.
template <class Real, bool OBSERVE, bool LISTED, int THREADS>
RMD_INLINE void step_tile(const rmd_launch &launch)
{
    __shared__ rmd_run runs[RMD_MAX_HALO_ROWS];
    __shared__ rmd_stepper stepper;
    static_assert(sizeof runs >= sizeof(typename observer<THREADS>::warp_sums));
    const rmd_physics &physics = launch.physics;
    const rmd_slot &slot = slot_of(launch);
    if (blockIdx.x >= slot.tally.tiles)
        return;
    const rmd_tile tile = slot.tiles[blockIdx.x];
    if ((tile.halo > 0) != LISTED)
        return;
    if (threadIdx.x == RMD_WARP)
        stepper = rmd_make_stepper(&physics, &slot, job_of(launch).phase);
    find_runs(launch, tile, runs);
    if constexpr (LISTED) {
        stage_halo<Real, THREADS>(launch, tile, runs);
        __syncthreads();
    }

    observer<THREADS> observations = {launch};
    for (uint32_t n = threadIdx.x; n - lane() < tile.atoms; n += THREADS) {
        bool present = n < tile.atoms;
        uint32_t index = 0;
        rmd_pair_sums pairs = {};
        if (present && LISTED) {
            pairs = sum_list<Real, OBSERVE>(physics, list_of(slot, tile, n), &index);
        } else if (present) {
            int row;
            index = rmd_tile_atom(&physics.cells, &slot, &tile, n, &row);
            pairs = rmd_sum_unlisted(&physics, &tile, runs, row, index);
        }
        if constexpr (OBSERVE)
            observations.add(stepper, present, index, pairs);
        if (present)
            rmd_move_atom(&physics, &stepper, index, pairs.force);
    }
    if constexpr (OBSERVE)
        observations.finish(runs);
}

KERNEL(RMD_TILE_THREADS, RMD_MIXED_BLOCKS) step_mixed(LAUNCH)
{
    step_tile<float, false, true, RMD_TILE_THREADS>(launch);
}

KERNEL(RMD_TILE_THREADS, 1024 / RMD_TILE_THREADS) observe_mixed(LAUNCH)
{
    step_tile<float, true, true, RMD_TILE_THREADS>(launch);
}

KERNEL(RMD_DOUBLE_THREADS, RMD_DOUBLE_BLOCKS) step_double(LAUNCH)
{
    step_tile<double, false, true, RMD_DOUBLE_THREADS>(launch);
}

KERNEL(RMD_DOUBLE_THREADS, 1) observe_double(LAUNCH)
{
    step_tile<double, true, true, RMD_DOUBLE_THREADS>(launch);
}

KERNEL(RMD_TILE_THREADS, 1) step_unlisted(LAUNCH)
{
    step_tile<double, true, false, RMD_TILE_THREADS>(launch);
}
