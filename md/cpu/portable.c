/* The compiler's own 16-byte vectors: SSE2, NEON, VSX or plain arithmetic, whatever the processor has. */
#include <math.h>
#include <stdint.h>

#define ISA rmd_isa_portable
#define ISA_NAME "portable"

typedef float mixed_vector __attribute__((vector_size(16)));
typedef double precise_vector __attribute__((vector_size(16)));
typedef int32_t mixed_mask __attribute__((vector_size(16)));
typedef int64_t precise_mask __attribute__((vector_size(16)));

/* a b + c; fused where the vector width has that. */
static inline mixed_vector mixed_fma(mixed_vector a, mixed_vector b, mixed_vector c)
{
    return a * b + c;
}

static inline precise_vector precise_fma(precise_vector a, precise_vector b, precise_vector c)
{
    return a * b + c;
}

static inline mixed_vector mixed_root(mixed_vector a)
{
    return (mixed_vector){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

static inline precise_vector precise_root(precise_vector a)
{
    return (precise_vector){sqrt(a[0]), sqrt(a[1])};
}

/* A row of four numbers for each lane, as four vectors. */
static inline void mixed_load_rows(const float *const rows[4], mixed_vector out[4])
{
    mixed_vector a = *(const mixed_vector *)rows[0];
    mixed_vector b = *(const mixed_vector *)rows[1];
    mixed_vector c = *(const mixed_vector *)rows[2];
    mixed_vector d = *(const mixed_vector *)rows[3];
#pragma GCC unroll 4
    for (int column = 0; column < 4; column++)
        out[column] = (mixed_vector){a[column], b[column], c[column], d[column]};
}

static inline void precise_load_rows(const double *const rows[2], precise_vector out[4])
{
#pragma GCC unroll 4
    for (int column = 0; column < 4; column++)
        out[column] = (precise_vector){rows[0][column], rows[1][column]};
}

/* `value` where `a` is under the limit, and 0 elsewhere. */
static inline mixed_vector mixed_where_below(mixed_vector a, mixed_vector limit, mixed_vector value)
{
    return (mixed_vector)((mixed_mask)(a < limit) & (mixed_mask)value);
}

static inline precise_vector precise_where_below(precise_vector a, precise_vector limit, precise_vector value)
{
    return (precise_vector)((precise_mask)(a < limit) & (precise_mask)value);
}

static inline float mixed_sum(mixed_vector v)
{
    return (v[0] + v[2]) + (v[1] + v[3]);
}

static inline double precise_sum(precise_vector v)
{
    return v[0] + v[1];
}

/* Appends first + i for each lane i that is under the limit and has its bit in `wanted`. Returns the new end,
 * and may have written a vector's worth beyond it. */
static inline uint16_t *add_hits(uint16_t *next, uint32_t first, mixed_vector r2, float limit,
                                 uint32_t wanted)
{
#pragma GCC unroll 4
    for (uint32_t lane = 0; lane < 4; lane++) {
        *next = (uint16_t)(first + lane);
        next += (r2[lane] < limit) & (wanted >> lane);
    }
    return next;
}

#include "md/cpu/templates.h"
