// Phase 1, before its step: cutting the bands into tiles.
#pragma once

#include "md/cuda/common.cuh"

// A warp for each band. It cuts the band twice: once to learn how much room to claim, and once to fill it.
KERNEL(RMD_CUT_THREADS, 1) cut_tiles(LAUNCH)
{
    const rmd_cells *cells = &launch.physics.cells;
    rmd_slot &slot = slot_of(launch);
    const rmd_shape shape = slot.shape;
    int32_t band = blockIdx.x * (RMD_CUT_THREADS / RMD_WARP) + warp();
    if (band >= shape.bands)
        return;
    rmd_cutter cutter;
    rmd_start_band(cells, launch.slots, &job_of(launch), band, &cutter);
    rmd_tally need = {};
    while (rmd_cut_tile(cells, &shape, &cutter)) {
        need.tiles++;
        need.unlisted_tiles += cutter.tile.halo == 0;
        need.groups += rmd_tile_groups(&cutter.tile);
        need.largest_halo = max(need.largest_halo, cutter.tile.halo);
    }
    uint32_t tile = 0;
    uint32_t group = 0;
    if (lane() == 0) {
        tile = atomicAdd(&slot.tally.tiles, need.tiles);
        group = atomicAdd(&slot.tally.groups, need.groups);
        atomicAdd(&slot.tally.unlisted_tiles, need.unlisted_tiles);
        atomicMax(&slot.tally.largest_halo, need.largest_halo);
        slot.bands[band] = {tile, need.tiles};
    }
    for (cutter.tile.end_bin = 0; rmd_cut_tile(cells, &shape, &cutter); tile++) {
        cutter.tile.first_group = group;
        group += rmd_tile_groups(&cutter.tile);
        if (lane() == 0 && tile < slot.tile_room)
            slot.tiles[tile] = cutter.tile;
    }
}
