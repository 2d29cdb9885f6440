/* The compiler's own 16-byte vectors: SSE2, NEON, VSX or plain arithmetic, whatever the processor has. */
#include <stddef.h>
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

/* The x, y and z of a vector's worth of staged points, in any order of lanes that is the same for all three.
 */
static inline void mixed_load_points(const float *points, const uint16_t *entries, mixed_vector out[3])
{
    const mixed_vector *all = (const mixed_vector *)points;
    mixed_vector a = all[entries[0]];
    mixed_vector b = all[entries[1]];
    mixed_vector c = all[entries[2]];
    mixed_vector d = all[entries[3]];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        out[axis] = (mixed_vector){a[axis], b[axis], c[axis], d[axis]};
}

static inline void precise_load_points(const double *points, const uint16_t *entries, precise_vector out[3])
{
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; axis++)
        out[axis] =
            (precise_vector){points[(size_t)4 * entries[0] + axis], points[(size_t)4 * entries[1] + axis]};
}

/* `value` where r2 is under the limit, and 0 elsewhere. */
static inline mixed_vector mixed_where_within(mixed_vector r2, float limit, mixed_vector value)
{
    return (mixed_vector)((mixed_mask)(r2 < limit) & (mixed_mask)value);
}

static inline precise_vector precise_where_within(precise_vector r2, double limit, precise_vector value)
{
    return (precise_vector)((precise_mask)(r2 < limit) & (precise_mask)value);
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
