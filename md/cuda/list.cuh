// Phase 1, before its step: neighbour lists.
#pragma once

#include "md/cuda/halo.cuh"

// Puts a list together in shared memory, in the order that spares the step its bank conflicts: column k of
// each word is for the places that equal lane + k modulo 8. The few entries for which their column has no
// room go wherever there is some, and dummies of the right column fill the rest. A list that outgrows the
// page is written out page by page. Past the list's room in global memory, entries are only counted.
struct list_writer {
    static constexpr uint32_t COLUMNS = RMD_ENTRIES_PER_WORD;
    static_assert(RMD_PAGE_WORDS < 16, "a column's height has four bits");

    uint4 *page, *out;
    uint32_t room;        // in words
    uint32_t written = 0; // words of earlier pages
    uint32_t heights = 0;

    __device__ uint32_t height(uint32_t column) const
    {
        return heights >> 4 * column & 15;
    }

    __device__ uint16_t &entry(uint32_t word, uint32_t column) const
    {
        return reinterpret_cast<uint16_t *>(page + word * RMD_WARP)[column];
    }

    __device__ void push(uint32_t column, uint32_t place)
    {
        entry(height(column), column) = place;
        heights += 1U << 4 * column;
    }

    __device__ uint32_t entries() const
    {
        return __dp4a(heights & 0x0f0f0f0f, 0x01010101U, __dp4a(heights >> 4 & 0x0f0f0f0f, 0x01010101U, 0U));
    }

    __device__ void start_page()
    {
        auto pair = [](uint32_t column) {
            return (lane() + column) % COLUMNS | (lane() + column + 1) % COLUMNS << 16;
        };
        for (int word = 0; word < RMD_PAGE_WORDS; word++)
            page[word * RMD_WARP] = {pair(0), pair(2), pair(4), pair(6)};
        heights = 0;
    }

    __device__ void write_page(uint32_t words)
    {
        for (uint32_t word = 0; word < words && written + words <= room; word++)
            __stcs(out + (written + word) * RMD_GROUP, page[word * RMD_WARP]);
        written += words;
    }

    __device__ void add(uint32_t place)
    {
        uint32_t column = (place - lane()) % COLUMNS;
        if (height(column) == RMD_PAGE_WORDS) {
            if (heights == 0x11111111U * RMD_PAGE_WORDS) {
                write_page(RMD_PAGE_WORDS);
                start_page();
            }
            while (height(column) == RMD_PAGE_WORDS)
                column = (column + 1) % COLUMNS;
        }
        push(column, place);
    }

    // All lanes. A warp steps for as long as its longest list takes, so the others may as well spread out
    // that far.
    __device__ void finish()
    {
        uint32_t longest = max_of_lanes(written + RMD_CEIL_DIV(entries(), COLUMNS));
        uint32_t words = min(longest - written, uint32_t(RMD_PAGE_WORDS));
        for (uint32_t column = 0, spare = 0; column < COLUMNS; column++) {
            for (uint32_t word = words; word < height(column); word++) {
                while (height(spare) >= words)
                    spare++;
                push(spare, entry(word, column));
            }
        }
        write_page(words);
    }
};

struct search_halo {
    float *x, *y, *z;
};

// Bit 31 - i is set if the atom at first + i is within reach; `first` is a multiple of 4. Testing and adding
// apart keeps the lanes in step: all test alike, and they differ only in how many bits they then add.
RMD_INLINE uint32_t find_hits(const search_halo &halo, const float at[3], float reach_squared, uint32_t first,
                              uint32_t count)
{
    uint32_t hits = 0;
    uint32_t tested = 0;
    for (; tested < count; tested += RMD_SEARCH_STRIDE) {
#pragma unroll
        for (int four = 0; four < RMD_SEARCH_STRIDE / 4; four++) {
            float x[4], y[4], z[4];
            rmd_load_row(halo.x + first + tested, four, x);
            rmd_load_row(halo.y + first + tested, four, y);
            rmd_load_row(halo.z + first + tested, four, z);
#pragma unroll
            for (int k = 0; k < 4; k++) {
                float dx = at[0] - x[k];
                float dy = at[1] - y[k];
                float dz = at[2] - z[k];
                float excess = fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, -reach_squared)));
                hits = __funnelshift_l(__float_as_uint(excess), hits, 1); // shifts its sign in
            }
        }
    }
    return hits >> (tested - count) << (32 - count);
}

// The place in the staged halo at which each bin of each halo row starts.
using bin_places = uint16_t[RMD_MAX_HALO_ROWS][RMD_MAX_TILE_BINS + 2 * RMD_FINE + 2];

RMD_INLINE void list_neighbours(const rmd_tile &tile, const rmd_search &search, const search_halo &halo,
                                const bin_places &places, int row, uint32_t own_place, list_writer &list)
{
    constexpr uint32_t TOP_BIT = 1U << 31;
    const float at[3] = {halo.x[own_place], halo.y[own_place], halo.z[own_place]};
    for (int side = 0; side < 3; side++) {
        for (int across = -1; across <= 1; across++) {
            int32_t first_bin, end_bin;
            rmd_search_window(&search, at, row, side, across, &first_bin, &end_bin);
            const uint16_t *bins = places[rmd_halo_row(&tile, side, row + across)];
            uint32_t start = bins[first_bin];
            uint32_t end = bins[end_bin];
            uint32_t wanted = ~0U >> start % 4;
            for (uint32_t first = start < end ? start / 4 * 4 : end; first < end; first += 32, wanted = ~0U) {
                uint32_t hits =
                    wanted & find_hits(halo, at, search.reach_squared, first, min(32U, end - first));
                if (own_place - first < 32)
                    hits &= ~(TOP_BIT >> (own_place - first));
                while (hits) {
                    uint32_t offset = __clz(hits);
                    hits ^= TOP_BIT >> offset;
                    list.add(first + offset);
                }
            }
        }
    }
}

// A block for each tile, and a thread for each of its atoms.
KERNEL(RMD_LIST_THREADS, 1) build_lists(LAUNCH)
{
    __shared__ rmd_run runs[RMD_MAX_HALO_ROWS];
    __shared__ bin_places places;
    const rmd_cells *cells = &launch.physics.cells;
    rmd_slot &slot = slot_of(launch);
    if (blockIdx.x >= slot.tally.tiles || !rmd_tiles_fit(&slot) || slot.tiles[blockIdx.x].halo == 0)
        return;
    const rmd_tile tile = slot.tiles[blockIdx.x];
    const rmd_search search = rmd_tile_search(&launch.physics, &tile);
    uint4 *page = dynamic_shared<uint4>() + warp() * RMD_PAGE_WORDS * RMD_WARP + lane();
    float *coordinates = reinterpret_cast<float *>(dynamic_shared<uint4>() + blockDim.x * RMD_PAGE_WORDS);
    uint32_t stride = rmd_search_places(tile.halo);
    const search_halo halo = {coordinates, coordinates + stride, coordinates + 2 * stride};
    find_runs(launch, tile, runs);
    visit_halo(launch, tile, runs,
               [&](uint32_t place, const rmd_slot *, uint32_t, float x, float y, float z) {
                   halo.x[place] = x, halo.y[place] = y, halo.z[place] = z;
               });
    for (int row = warp(); row < rmd_halo_rows(&tile); row += blockDim.x / RMD_WARP)
        for (int bin = lane(); bin <= search.halo_bins; bin += RMD_WARP)
            places[row][bin] = runs[row].place - runs[row].first +
                               rmd_bin_index(cells, &runs[row], tile.first_bin - RMD_FINE + bin);
    __syncthreads();

    uint32_t longest = 0;
    for (uint32_t n = threadIdx.x; n - lane() < tile.atoms; n += blockDim.x) {
        list_place out = list_of(slot, tile, n);
        list_writer list = {page, out.words, slot.list_room / RMD_ENTRIES_PER_WORD};
        uint32_t index = RMD_NO_ATOM;
        uint32_t place = 0;
        list.start_page();
        if (n < tile.atoms) {
            int row;
            index = rmd_tile_atom(cells, &slot, &tile, n, &row);
            const rmd_run &run = runs[rmd_halo_row(&tile, 1, row)];
            place = run.place + index - run.first;
            list_neighbours(tile, search, halo, places, row, place, list);
        }
        list.finish();
        uint32_t length = n < tile.atoms ? list.written * RMD_ENTRIES_PER_WORD : 0;
        *reinterpret_cast<rmd_list_head *>(out.head) = {index, uint16_t(place), uint16_t(length)};
        longest = max(longest, length);
    }
    longest = max_of_lanes(longest);
    if (lane() == 0 && longest > slot.list_room)
        rmd_atomic_max(&slot.tally.longest_list, longest);
}
