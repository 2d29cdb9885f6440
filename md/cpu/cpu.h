/* The kernels for the host's cores. */
#ifndef RMD_MD_CPU_H
#define RMD_MD_CPU_H

#include "md/kernels.h"

rmd_tiling rmd_cpu_tiling(void);
/* The widest vectors that this processor has, or those that the environment's RINGMD_SIMD names. */
rmd_status rmd_cpu_vector_width(const char **name);
/* On RMD_OK the caller owns *out. */
rmd_status rmd_cpu_kernels_create(unsigned threads, rmd_precision precision, rmd_kernels **out);

#endif
