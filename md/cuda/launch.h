/* What the host and the kernels of md/cuda/ agree on. */
#ifndef RMD_CUDA_LAUNCH_H
#define RMD_CUDA_LAUNCH_H

#include "md/observables.h"

#ifndef RMD_TILE_THREADS
#define RMD_TILE_THREADS 256
#endif
#ifndef RMD_MIXED_BLOCKS
#define RMD_MIXED_BLOCKS 4
#endif
#ifndef RMD_DOUBLE_THREADS
#define RMD_DOUBLE_THREADS 512
#endif
#ifndef RMD_DOUBLE_BLOCKS
#define RMD_DOUBLE_BLOCKS 2
#endif
#ifndef RMD_TILE_ATOMS
#define RMD_TILE_ATOMS 512
#endif
#ifndef RMD_LIST_THREADS
#define RMD_LIST_THREADS 256
#endif
#ifndef RMD_PAGE_WORDS
#define RMD_PAGE_WORDS 12 /* of a list, put together in shared memory */
#endif

enum {
    RMD_WARP = 32,
    RMD_JOBS_PER_LAUNCH = 126, /* a kernel's arguments must fit in 4 KiB */
    RMD_SORT_THREADS = 256,
    RMD_SCAN_THREADS = 1024,
    RMD_CUT_THREADS = 128,
    RMD_SUM_THREADS = RMD_SUMS * RMD_WARP,
    RMD_ENTRIES_PER_WORD = 8,
    RMD_DUMMIES = RMD_ENTRIES_PER_WORD, /* the first places of a staged halo */
    RMD_SEARCH_STRIDE = 8,              /* list building tests this many atoms at a time */
    RMD_FIXED_SHARED_BYTES = 3840, /* a stepping block's besides its halo and rows, with the driver's share */
    RMD_LIST_SHARED_BYTES = 10240, /* likewise for a block that builds lists */
};

/* Every kernel's one parameter. blockIdx.y picks the job. */
typedef struct {
    rmd_physics physics;
    rmd_slot *slots;
    void *frame;
    uint32_t staged_rows; /* of the pairing: all that a step reads, or 0 if they stay in global memory */
    rmd_job jobs[RMD_JOBS_PER_LAUNCH];
} rmd_launch;

/* For building lists, each coordinate has an array of its own, long enough to be read in whole strides. */
RMD_INLINE uint32_t rmd_search_places(uint32_t halo)
{
    return RMD_ROUND_UP(RMD_DUMMIES + halo + RMD_SEARCH_STRIDE, RMD_SEARCH_STRIDE);
}

#endif
