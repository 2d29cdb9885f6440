/* The kernels for NVIDIA GPUs. */
#ifndef RMD_MD_CUDA_H
#define RMD_MD_CUDA_H

#include "device/cuda.h"
#include "md/kernels.h"

rmd_tiling rmd_cuda_tiling(const rmd_gpu_info *gpu, rmd_precision precision, const rmd_physics *physics);
/* The thread has entered the GPU. On RMD_OK the caller owns *out. */
rmd_status rmd_cuda_kernels_create(rmd_device *gpu, rmd_precision precision, const rmd_physics *physics,
                                   rmd_kernels **out);

#endif
