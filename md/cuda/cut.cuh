// Phase 1, before its step: cutting the bands into tiles, a warp for each band. Bands are cut twice, first
// only to be measured, so that their tiles can be numbered in order.
#pragma once

#include "md/cuda/common.cuh"

RMD_INLINE int32_t band_of_warp()
{
    return blockIdx.x * (RMD_CUT_THREADS / RMD_WARP) + warp();
}

KERNEL(RMD_CUT_THREADS, 1) measure_bands(LAUNCH)
{
    const rmd_cells *cells = &launch.physics.cells;
    rmd_slot &slot = slot_of(launch);
    const rmd_shape shape = slot.shape;
    if (band_of_warp() >= shape.bands)
        return;
    rmd_cutter cutter;
    rmd_start_band(cells, launch.slots, &job_of(launch), band_of_warp(), &cutter);
    rmd_tally need = {};
    while (rmd_cut_tile(cells, &shape, &cutter)) {
        need.tiles++;
        need.unlisted_tiles += cutter.tile.halo == 0;
        need.groups += rmd_tile_groups(&cutter.tile);
        need.largest_halo = max(need.largest_halo, cutter.tile.halo);
    }
    if (lane() > 0)
        return;
    atomicAdd(&slot.tally.tiles, need.tiles);
    atomicAdd(&slot.tally.groups, need.groups);
    atomicAdd(&slot.tally.unlisted_tiles, need.unlisted_tiles);
    atomicMax(&slot.tally.largest_halo, need.largest_halo);
    slot.bands[band_of_warp()] = {need.tiles, need.groups};
}

KERNEL(RMD_CUT_THREADS, 1) cut_tiles(LAUNCH)
{
    const rmd_cells *cells = &launch.physics.cells;
    const rmd_slot &slot = slot_of(launch);
    const rmd_shape shape = slot.shape;
    if (band_of_warp() >= shape.bands || !rmd_tiles_fit(&slot))
        return;
    rmd_band before = {};
    for (int32_t band = lane(); band < band_of_warp(); band += RMD_WARP) {
        before.tiles += slot.bands[band].tiles;
        before.groups += slot.bands[band].groups;
    }
    rmd_tile *next = slot.tiles + rmd_sum_of_lanes(before.tiles);
    uint32_t group = rmd_sum_of_lanes(before.groups);
    rmd_cutter cutter;
    rmd_start_band(cells, launch.slots, &job_of(launch), band_of_warp(), &cutter);
    for (; rmd_cut_tile(cells, &shape, &cutter); next++) {
        cutter.tile.first_group = group;
        group += rmd_tile_groups(&cutter.tile);
        if (lane() == 0)
            *next = cutter.tile;
    }
}
