/* Turns batches of jobs into launches of the kernels in md/cuda/kernels.cu. */
#include "md/cuda/cuda.h"

#include "base/log.h"
#include "md/cuda/launch.h"
#include "md/step.h"

#include <stdlib.h>

extern const char rmd_md_image[];

typedef enum {
    COUNT_BINS,
    SCAN_BINS,
    FILL_BINS,
    SETTLE_ATOMS,
    CUT_TILES,
    BUILD_LISTS,
    STEP,
    OBSERVE,
    STEP_UNLISTED,
    SUM_TILES,
    KERNELS
} kernel_name;

typedef struct {
    rmd_kernels table;
    rmd_precision precision;
    rmd_module *module;
    rmd_kernel *kernels[KERNELS];
} cuda_kernels;

static size_t point_bytes(rmd_precision precision)
{
    return 3 * (precision == RMD_PRECISION_DOUBLE ? sizeof(double) : sizeof(float));
}

/* What one job asks of a kernel. A job that needs no blocks is left out of its launch. */
static rmd_launch_shape shape_of(const cuda_kernels *self, kernel_name kernel, const rmd_batch *batch,
                                 const rmd_job *job)
{
    const rmd_slot *slot = &batch->known[job->slots[1]];
    const rmd_tally *tally = &slot->tally;
    unsigned threads = self->precision == RMD_PRECISION_DOUBLE ? RMD_DOUBLE_THREADS : RMD_TILE_THREADS;
    bool steps_here =
        tally->unlisted_tiles < tally->tiles && rmd_job_observes(job, batch->frame) == (kernel == OBSERVE);
    switch (kernel) {
    case COUNT_BINS:
    case FILL_BINS:
        return (rmd_launch_shape){RMD_CEIL_DIV(rmd_arrival_count(batch->known, job), RMD_SORT_THREADS), 1,
                                  RMD_SORT_THREADS, 0};
    case SCAN_BINS:
        return (rmd_launch_shape){1, 1, RMD_SCAN_THREADS, 0};
    case SETTLE_ATOMS:
        return (rmd_launch_shape){RMD_CEIL_DIV(tally->count, RMD_SORT_THREADS), 1, RMD_SORT_THREADS, 0};
    case CUT_TILES:
        return (rmd_launch_shape){RMD_CEIL_DIV((unsigned)slot->shape.bands, RMD_CUT_THREADS / RMD_WARP), 1,
                                  RMD_CUT_THREADS, 0};
    case BUILD_LISTS:
        return (rmd_launch_shape){slot->tile_room, 1, RMD_TILE_THREADS,
                                  (slot->shape.halo + 1 + RMD_SEARCH_STRIDE) *
                                      point_bytes(RMD_PRECISION_MIXED)};
    case STEP:
    case OBSERVE:
        return (rmd_launch_shape){steps_here ? tally->tiles : 0, 1, threads,
                                  (tally->largest_halo + 1) * point_bytes(self->precision)};
    case STEP_UNLISTED:
        return (rmd_launch_shape){tally->unlisted_tiles ? tally->tiles : 0, 1, RMD_TILE_THREADS, 0};
    default:
        return (rmd_launch_shape){job->sums_at ? 1 : 0, 1, RMD_SUM_THREADS, 0};
    }
}

static rmd_status launch_kernel(const cuda_kernels *self, kernel_name kernel, const rmd_batch *batch)
{
    rmd_launch launch = {.physics = *batch->physics, .slots = batch->slots, .frame = batch->frame};
    rmd_launch_shape whole = {0};
    for (size_t i = 0; i < batch->count; i++) {
        rmd_launch_shape shape = shape_of(self, kernel, batch, &batch->jobs[i]);
        if (shape.blocks_x > 0) {
            launch.jobs[whole.blocks_y++] = batch->jobs[i];
            whole.blocks_x = RMD_MAX(whole.blocks_x, shape.blocks_x);
            whole.threads = shape.threads;
            whole.shared_bytes = RMD_MAX(whole.shared_bytes, shape.shared_bytes);
        }
        if (whole.blocks_y == RMD_JOBS_PER_LAUNCH || i + 1 == batch->count) {
            RMD_TRY(rmd_stream_launch(batch->stream, self->kernels[kernel], whole, &launch));
            whole = (rmd_launch_shape){0};
        }
    }
    return RMD_OK;
}

static rmd_status launch_in_turn(rmd_kernels *table, const rmd_batch *batch, kernel_name first,
                                 kernel_name last)
{
    for (kernel_name kernel = first; kernel <= last; kernel++)
        RMD_TRY(launch_kernel((cuda_kernels *)table, kernel, batch));
    return RMD_OK;
}

static rmd_status count(rmd_kernels *table, const rmd_batch *batch)
{
    return launch_in_turn(table, batch, COUNT_BINS, SCAN_BINS);
}

static rmd_status sort(rmd_kernels *table, const rmd_batch *batch)
{
    return launch_in_turn(table, batch, FILL_BINS, SETTLE_ATOMS);
}

static rmd_status list(rmd_kernels *table, const rmd_batch *batch)
{
    return launch_in_turn(table, batch, CUT_TILES, BUILD_LISTS);
}

static rmd_status step(rmd_kernels *table, const rmd_batch *batch)
{
    return launch_in_turn(table, batch, STEP, SUM_TILES);
}

static void destroy(rmd_kernels *table)
{
    rmd_module_unload(((cuda_kernels *)table)->module);
    free(table);
}

rmd_tiling rmd_cuda_tiling(const rmd_gpu_info *gpu, rmd_precision precision)
{
    enum { LIQUID_HALO = RMD_TILE_ATOMS * 23 / 4 }; /* what a full tile has at the usual cutoff of 2.5 */
    rmd_tiling tiling = {.atoms = RMD_TILE_ATOMS, .list_grain = RMD_ENTRIES_PER_WORD};
    size_t bytes = point_bytes(precision);
    size_t shared = (size_t)gpu->shared_per_multiprocessor;
    size_t most = ((size_t)gpu->shared_per_block - RMD_LIST_SHARED_BYTES) / bytes;
    size_t blocks = RMD_MAX(1, shared / (LIQUID_HALO * bytes + RMD_FIXED_SHARED_BYTES));
    blocks = RMD_MIN(blocks, precision == RMD_PRECISION_DOUBLE ? RMD_DOUBLE_BLOCKS : RMD_MIXED_BLOCKS);
    const size_t at_once[] = {blocks, RMD_MIN(blocks, 2), 1};
    for (size_t i = 0; i < RMD_COUNT_OF(at_once); i++)
        tiling.halos[i] = (uint32_t)RMD_MIN(most, (shared / at_once[i] - RMD_FIXED_SHARED_BYTES) / bytes);
    return tiling;
}

rmd_status rmd_cuda_kernels_create(rmd_device *gpu, rmd_precision precision, rmd_kernels **out)
{
    bool mixed = precision == RMD_PRECISION_MIXED;
    const char *names[KERNELS] = {[COUNT_BINS] = "count_bins",
                                  [SCAN_BINS] = "scan_bins",
                                  [FILL_BINS] = "fill_bins",
                                  [SETTLE_ATOMS] = "settle_atoms",
                                  [CUT_TILES] = "cut_tiles",
                                  [BUILD_LISTS] = "build_lists",
                                  [STEP] = mixed ? "step_mixed" : "step_double",
                                  [OBSERVE] = mixed ? "observe_mixed" : "observe_double",
                                  [STEP_UNLISTED] = "step_unlisted",
                                  [SUM_TILES] = "sum_tiles"};
    *out = NULL;
    cuda_kernels *self = calloc(1, sizeof *self);
    if (!self)
        return RMD_NO_MEMORY();
    self->precision = precision;
    self->table = (rmd_kernels){.name = "cuda",
                                .tiling = rmd_cuda_tiling(rmd_device_gpu_info(gpu), precision),
                                .count = count,
                                .sort = sort,
                                .list = list,
                                .step = step,
                                .destroy = destroy};
    rmd_status status = rmd_module_load(rmd_md_image, &self->module);
    for (int kernel = 0; kernel < KERNELS && status == RMD_OK; kernel++)
        status = rmd_module_kernel(gpu, self->module, names[kernel], &self->kernels[kernel]);
    if (status == RMD_OK)
        *out = &self->table;
    else
        destroy(&self->table);
    return status;
}
