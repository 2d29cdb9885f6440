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

enum {
    RMD_WARP = 32,
    RMD_JOBS_PER_LAUNCH = 128,
    RMD_SORT_THREADS = 256,
    RMD_SCAN_THREADS = 1024,
    RMD_CUT_THREADS = 128,
    RMD_SUM_THREADS = RMD_SUMS * RMD_WARP,
    RMD_ENTRIES_PER_WORD = 4,
    RMD_SEARCH_STRIDE =
        8, /* list building tests this many atoms at a time, and may read that far past the halo */
    RMD_FIXED_SHARED_BYTES =
        3072, /* what a stepping block needs besides its halo, the driver's share included */
    RMD_LIST_SHARED_BYTES = 10240, /* likewise for a block that builds lists */
};

/* Every kernel's one parameter. blockIdx.y picks the job. */
typedef struct {
    rmd_physics physics;
    rmd_slot *slots;
    void *frame;
    rmd_job jobs[RMD_JOBS_PER_LAUNCH];
} rmd_launch;

#endif
