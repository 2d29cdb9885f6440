// Staging: a block copies its tile's halo into shared memory, periodic images and all.
#pragma once

#include "md/cuda/common.cuh"

static_assert(int(RMD_MAX_HALO_ROWS) <= int(RMD_WARP), "one warp finds all of a tile's runs");

// Twelve bytes apart, neighbouring atoms fall on different banks.
template <class Real> struct point {
    Real x, y, z;
};

template <class Real> RMD_INLINE point<Real> *staged_points()
{
    extern __shared__ __align__(16) char dynamic_shared[];
    return reinterpret_cast<point<Real> *>(dynamic_shared);
}

// All threads. `runs` is shared, and ready when this returns.
RMD_INLINE void find_runs(const rmd_launch &launch, const rmd_tile &tile, rmd_run *runs)
{
    if (warp() == 0) {
        bool wanted = lane() < rmd_halo_rows(&tile);
        rmd_run run = {};
        if (wanted)
            run = rmd_find_run(&launch.physics.cells, launch.slots, &job_of(launch), &tile, lane());
        run.place = 1 + running_sum(run.end - run.first) - (run.end - run.first);
        if (wanted)
            runs[lane()] = run;
    }
    __syncthreads();
}

// All threads, a warp to a run. The caller synchronises.
template <class Real, int THREADS>
RMD_INLINE void stage_halo(const rmd_launch &launch, const rmd_tile &tile, const rmd_run *runs)
{
    const rmd_cells &cells = launch.physics.cells;
    point<Real> *points = staged_points<Real>();
    double unit = launch.physics.per_sigma;
    double middle[3];
    rmd_tile_middle(&cells, slot_of(launch).slice, &tile, middle);
    if (threadIdx.x == 0)
        points[0] = {Real(RMD_FAR_AWAY), Real(RMD_FAR_AWAY), Real(RMD_FAR_AWAY)};
    for (int row = warp(); row < rmd_halo_rows(&tile); row += THREADS / RMD_WARP) {
        const rmd_run run = runs[row];
        const double *x = run.positions + rmd_component(&cells, 0, run.stride, 0);
        const double *y = run.positions + rmd_component(&cells, 1, run.stride, 0);
        const double *z = run.positions + rmd_component(&cells, 2, run.stride, 0);
        double origin_x = middle[0] - run.shift[0];
        double origin_y = middle[1] - run.shift[1];
#pragma unroll 4
        for (int32_t index = run.first + lane(); index < run.end; index += RMD_WARP) {
            uint32_t atom;
            int image = rmd_run_image(&run, index, &atom);
            double origin_z =
                image == 0 ? middle[2] : middle[2] - (image > 0 ? cells.length[2] : -cells.length[2]);
            points[run.place + index - run.first] = {Real((__ldg(x + atom) - origin_x) * unit),
                                                     Real((__ldg(y + atom) - origin_y) * unit),
                                                     Real((__ldg(z + atom) - origin_z) * unit)};
        }
    }
}

// The first word of the list of a tile's n-th atom, which is its head. The lists of a group are interleaved
// word by word, so that a warp's loads coalesce: the next word is RMD_GROUP further on.
RMD_INLINE uint2 *list_of(const rmd_slot &slot, const rmd_tile &tile, uint32_t n)
{
    size_t words = 1 + slot.list_room / RMD_ENTRIES_PER_WORD;
    return static_cast<uint2 *>(slot.lists) + (tile.first_group + n / RMD_GROUP) * words * RMD_GROUP +
           n % RMD_GROUP;
}
