/* Building a tile's lists; a part of md/cpu/templates.h. */

static void stage_columns(const rmd_tile_work *work)
{
    double unit = work->physics->per_length;
    for (int i = 0; i < 3 * rmd_halo_rows(work->tile); i++) {
        stretch part = find_stretch(work, &work->runs[i / 3], i % 3 - 1);
        for (int axis = 0; axis < 3 && part.count > 0; axis++) {
            float *to = work->scratch->staged.columns[axis] + part.place;
#pragma omp simd
            for (size_t k = 0; k < part.count; k++)
                to[k] = (float)((part.from[axis][k] - part.origin[axis]) * unit);
        }
    }
}

static void find_bin_places(const rmd_tile_work *work, int32_t halo_bins)
{
    for (int row = 0; row < rmd_halo_rows(work->tile); row++) {
        const rmd_run *run = &work->runs[row];
        for (int32_t bin = 0; bin <= halo_bins; bin++) {
            int32_t index = rmd_bin_index(&work->physics->cells, run, work->tile->first_bin - RMD_FINE + bin);
            work->scratch->places[row][bin] = (uint16_t)((int32_t)run->place + index - run->first);
        }
    }
}

/* Fills scratch->found, padded, and returns its length. */
static inline uint32_t find_neighbours(const rmd_tile_work *work, const rmd_search *search, int row,
                                       uint32_t place)
{
    enum { LANES = sizeof(mixed_vector) / sizeof(float) };
    rmd_scratch *scratch = work->scratch;
    float *columns[3] = {scratch->staged.columns[0], scratch->staged.columns[1], scratch->staged.columns[2]};
    const float at[3] = {columns[0][place], columns[1][place], columns[2][place]};
    uint32_t firsts[9];
    uint32_t ends[9];
#pragma GCC unroll 9
    for (int i = 0; i < 9; i++) {
        int32_t first_bin = 0;
        int32_t end_bin = 0;
        rmd_search_window(search, at, row, i / 3, i % 3 - 1, &first_bin, &end_bin);
        const uint16_t *places = scratch->places[rmd_halo_row(work->tile, i / 3, row + i % 3 - 1)];
        firsts[i] = places[first_bin];
        ends[i] = places[end_bin];
    }
    uint16_t *next = scratch->found;
    for (int i = 0; i < 9; i++) {
        for (uint32_t first = firsts[i]; first < ends[i]; first += LANES) {
            mixed_vector r2 = {0};
#pragma GCC unroll 3
            for (int axis = 0; axis < 3; axis++) {
                mixed_vector d;
                memcpy(&d, columns[axis] + first, sizeof d);
                d -= at[axis];
                r2 = mixed_fma(d, d, r2);
            }
            uint32_t wanted = (1U << RMD_MIN(ends[i] - first, LANES)) - 1;
            wanted &= ~(1U << RMD_MIN(place - first, LANES)); /* not the atom itself */
            next = add_hits(next, first, r2, search->reach_squared, wanted);
        }
    }
    memset(next, 0, RMD_CPU_LIST_GRAIN * sizeof *next);
    return RMD_ROUND_UP((uint32_t)(next - scratch->found), LANES);
}

static uint32_t list_tile(const rmd_tile_work *work)
{
    const rmd_tile *tile = work->tile;
    const rmd_search search = rmd_tile_search(work->physics, tile);
    stage_columns(work);
    find_bin_places(work, search.halo_bins);
    uint32_t longest = 0;
    uint32_t n = 0;
    for (int row = 0; row < tile->rows; row++) {
        const rmd_run *run = &work->runs[rmd_halo_row(tile, 1, row)];
        for (uint32_t index = run->bin_start[tile->first_bin]; index < run->bin_start[tile->end_bin];
             index++) {
            uint32_t place = run->place + (uint32_t)((int32_t)index - run->first);
            uint32_t length = find_neighbours(work, &search, row, place);
            rmd_list_head *head = rmd_cpu_list(work, n++);
            *head = (rmd_list_head){.index = index, .place = (uint16_t)place, .length = (uint16_t)length};
            if (length <= work->slot->list_room)
                memcpy(head + 1, work->scratch->found, length * sizeof(uint16_t));
            longest = RMD_MAX(longest, length);
        }
    }
    return longest;
}
