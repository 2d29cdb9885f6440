#include "md/cpu/observe.h"

#include <string.h>

static void aim(rmd_mesh_cache *cache, uint64_t *report, uint32_t at, const rmd_mesh *mesh, int values)
{
    cache->words = at ? report + at : NULL;
    cache->mesh = mesh;
    cache->values = values;
}

void rmd_observer_start(rmd_observer *observer, const rmd_physics *physics, const rmd_slot *slot,
                        const rmd_job *job, void *frame)
{
    observer->physics = physics;
    observer->frame = frame;
    memset(observer->sums, 0, sizeof observer->sums);
    aim(&observer->meshes[0], slot->report, job->profile_at, &physics->profile, RMD_PROFILE_VALUES);
    aim(&observer->meshes[1], slot->report, job->grid_at, &physics->grid, RMD_GRID_VALUES);
}

static void flush(rmd_mesh_cache *cache, uint32_t entry)
{
    double *sums = cache->sums[entry];
    if (sums[RMD_BIN_ATOMS] == 0)
        return;
    uint64_t *words = cache->words + (size_t)cache->cells[entry] * (size_t)cache->values * RMD_FIXED_WORDS;
    for (int i = 0; i < cache->values; i++, words += RMD_FIXED_WORDS) {
        rmd_fixed_add(words, sums[i]);
        sums[i] = 0;
    }
}

static void add_to_mesh(const rmd_physics *physics, rmd_mesh_cache *cache, const rmd_observed *atom)
{
    double values[RMD_PROFILE_VALUES];
    rmd_bin_values(physics, atom, values);
    uint32_t cell = rmd_mesh_cell(&physics->cells, cache->mesh, atom);
    uint32_t entry = cell % RMD_CACHED_CELLS;
    if (cache->cells[entry] != cell)
        flush(cache, entry);
    cache->cells[entry] = cell;
    for (int i = 0; i < cache->values; i++)
        cache->sums[entry][i] += values[i];
}

void rmd_observer_add(rmd_observer *observer, const rmd_stepper *stepper, uint32_t index,
                      const rmd_pair_sums *pairs)
{
    rmd_observed atom = rmd_observe_atom(observer->physics, stepper, index, pairs);
    rmd_add_to_sums(&atom, observer->sums);
    if (observer->frame)
        rmd_add_to_frame(&observer->physics->cells, stepper, index, &atom, observer->frame);
    for (size_t i = 0; i < RMD_COUNT_OF(observer->meshes); i++)
        if (observer->meshes[i].words)
            add_to_mesh(observer->physics, &observer->meshes[i], &atom);
}

void rmd_observer_finish(rmd_observer *observer, double tile_sums[RMD_SUMS])
{
    memcpy(tile_sums, observer->sums, sizeof observer->sums);
    for (size_t i = 0; i < RMD_COUNT_OF(observer->meshes); i++)
        for (uint32_t entry = 0; observer->meshes[i].words && entry < RMD_CACHED_CELLS; entry++)
            flush(&observer->meshes[i], entry);
}
