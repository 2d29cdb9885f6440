/* For small functions that both the C code and the CUDA kernels use. */
#ifndef RMD_INLINE_H
#define RMD_INLINE_H

#ifdef __CUDACC__
#define RMD_INLINE static __device__ __forceinline__
#else
#define RMD_INLINE static inline __attribute__((always_inline))
#endif

#define RMD_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RMD_MAX(a, b) ((a) > (b) ? (a) : (b))
#define RMD_CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define RMD_ROUND_UP(a, b) (RMD_CEIL_DIV(a, b) * (b))
#define RMD_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
