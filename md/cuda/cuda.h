/* The kernels for NVIDIA GPUs. */
#ifndef RMD_MD_CUDA_H
#define RMD_MD_CUDA_H

#include "device/cuda.h"
#include "md/kernels.h"

rmd_tiling rmd_cuda_tiling(const rmd_gpu_info *gpu, const rmd_model *model);
/* The thread has entered the GPU. On RMD_OK the caller owns *out. */
rmd_status rmd_cuda_kernels_create(rmd_device *gpu, const rmd_model *model, rmd_kernels **out);

#endif
