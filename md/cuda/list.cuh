// Phase 1, before its step: tiles and neighbour lists.
#pragma once

#include "md/cuda/halo.cuh"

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

// Packs entries into words as they come. Past the list's room it only counts them.
struct list_writer {
    uint2 *next;
    uint32_t room;
    uint32_t length = 0;
    uint2 word = {};

    __device__ void add(uint32_t place)
    {
        word = {__funnelshift_r(word.x, word.y, 16), __funnelshift_r(word.y, place, 16)};
        if (++length % RMD_ENTRIES_PER_WORD == 0 && length <= room) {
            *next = word;
            next += RMD_GROUP;
        }
    }
};

// Bit i is set if the atom at first + i is within reach. Testing and adding apart keeps the lanes in step:
// all test alike, and they differ only in how many bits they then add.
RMD_INLINE uint32_t find_hits(const float at[3], float reach_squared, uint32_t first, uint32_t count)
{
    const point<float> *points = staged_points<float>() + first;
    uint32_t hits = 0;
    for (uint32_t i = 0; i < count; i += RMD_SEARCH_STRIDE) {
        uint32_t some = 0;
#pragma unroll
        for (int k = 0; k < RMD_SEARCH_STRIDE; k++) {
            float dx = at[0] - points[i + k].x;
            float dy = at[1] - points[i + k].y;
            float dz = at[2] - points[i + k].z;
            some |= fmaf(dx, dx, fmaf(dy, dy, dz * dz)) < reach_squared ? 1U << k : 0;
        }
        hits |= some << i;
    }
    return count < 32 ? hits & ((1U << count) - 1) : hits;
}

// The place in the staged halo at which each bin of each halo row starts.
using bin_places = uint16_t[RMD_MAX_HALO_ROWS][RMD_MAX_TILE_BINS + 2 * RMD_FINE + 2];

RMD_INLINE void list_neighbours(const rmd_tile &tile, const rmd_search &search, const bin_places &places,
                                int row, uint32_t own_place, list_writer &list)
{
    const point<float> own = staged_points<float>()[own_place];
    const float at[3] = {own.x, own.y, own.z};
    for (int side = 0; side < 3; side++) {
        for (int across = -1; across <= 1; across++) {
            int32_t first_bin, end_bin;
            rmd_search_window(&search, at, row, side, across, &first_bin, &end_bin);
            const uint16_t *bins = places[rmd_halo_row(&tile, side, row + across)];
            for (uint32_t first = bins[first_bin], end = bins[end_bin]; first < end; first += 32) {
                uint32_t hits = find_hits(at, search.reach_squared, first, min(32U, end - first));
                if (own_place - first < 32)
                    hits &= ~(1U << (own_place - first));
                for (; hits; hits &= hits - 1)
                    list.add(first + __ffs(hits) - 1);
            }
        }
    }
}

// A block for each tile, and a thread for each of its atoms.
KERNEL(RMD_TILE_THREADS, 1024 / RMD_TILE_THREADS) build_lists(LAUNCH)
{
    __shared__ rmd_run runs[RMD_MAX_HALO_ROWS];
    __shared__ bin_places places;
    const rmd_cells *cells = &launch.physics.cells;
    rmd_slot &slot = slot_of(launch);
    if (blockIdx.x >= slot.tally.tiles || !rmd_tiles_fit(&slot) || slot.tiles[blockIdx.x].halo == 0)
        return;
    const rmd_tile tile = slot.tiles[blockIdx.x];
    const rmd_search search = rmd_tile_search(&launch.physics, &tile);
    find_runs(launch, tile, runs);
    stage_halo<float, RMD_TILE_THREADS>(launch, tile, runs);
    for (int row = warp(); row < rmd_halo_rows(&tile); row += RMD_TILE_THREADS / RMD_WARP)
        for (int bin = lane(); bin <= search.halo_bins; bin += RMD_WARP)
            places[row][bin] = runs[row].place - runs[row].first +
                               rmd_bin_index(cells, &runs[row], tile.first_bin - RMD_FINE + bin);
    __syncthreads();

    uint32_t longest = 0;
    for (uint32_t n = threadIdx.x; n < tile.atoms; n += RMD_TILE_THREADS) {
        int row;
        uint32_t index = rmd_tile_atom(cells, &slot, &tile, n, &row);
        const rmd_run &run = runs[rmd_halo_row(&tile, 1, row)];
        uint32_t place = run.place + index - run.first;
        uint2 *head = list_of(slot, tile, n);
        list_writer list = {head + RMD_GROUP, slot.list_room};
        list_neighbours(tile, search, places, row, place, list);
        while (list.length % RMD_ENTRIES_PER_WORD)
            list.add(0);
        *reinterpret_cast<rmd_list_head *>(head) = {index, uint16_t(place), uint16_t(list.length)};
        longest = max(longest, list.length);
    }
    longest = max_of_lanes(longest);
    if (lane() == 0 && longest > slot.list_room)
        rmd_atomic_max(&slot.tally.longest_list, longest);
}
