/* What the kernels write down during a pass. A pass's report is an array of 8-byte words: an rmd_survey for
 * each slice, and then the observations of its steps. Vectors and tensors are in the kernels' order of axes.
 */
#ifndef RMD_OBSERVABLES_H
#define RMD_OBSERVABLES_H

#include "md/motif.h"
#include "md/state.h"

/* Sums over a slice at one step, as doubles. Tensors run 00, 11, 22, 01, 02, 12. */
enum { RMD_SUM_ENERGY = 0, RMD_SUM_VELOCITIES = 1, RMD_SUM_VIRIAL = 7, RMD_SUMS = 13 };

/* Sums over a bin of the profile or a cell of the grid. A grid cell has the first RMD_GRID_VALUES only. */
enum {
    RMD_BIN_ATOMS = 0,
    RMD_BIN_VELOCITY = 1, /* in speed units */
    RMD_BIN_SQUARES = 4,  /* of its components */
    RMD_GRID_VALUES = 7,
    RMD_BIN_VIRIAL = 7, /* the diagonal, in mass x speed unit squared */
    RMD_PROFILE_VALUES = 10,
};

/* A frame has the fields of a block, with positions wrapped and velocities on the step, and then these. */
enum { RMD_FRAME_FORCE = RMD_FIELDS, RMD_FRAME_ENERGY = RMD_FIELDS + 3, RMD_FRAME_FIELDS };

typedef enum { RMD_FAULT_STRAYED = 1, RMD_FAULT_NOT_FINITE, RMD_FAULT_TOO_FAST } rmd_fault;

/* A slice's velocities at the start of a pass, in speed units x RMD_SURVEY_SCALE, and its first fault. */
typedef struct {
    int64_t velocity[3];
    uint64_t atoms, squares, largest_square;
    uint64_t fault; /* the largest rmd_fault_code; 0 for none */
} rmd_survey;

#define RMD_SURVEY_SCALE 4294967296.0
#define RMD_FIXED_SCALE 1073741824.0

enum { RMD_FAULT_CAUSE_SHIFT = 52, RMD_FAULT_PHASE_SHIFT = 54, RMD_FIXED_WORDS = 2 };

/* Larger for an earlier phase, and then for a lower id. */
RMD_INLINE uint64_t rmd_fault_code(uint32_t phase, rmd_fault cause, int64_t id)
{
    return ~((uint64_t)phase << RMD_FAULT_PHASE_SHIFT | (uint64_t)cause << RMD_FAULT_CAUSE_SHIFT |
             ((uint64_t)id & RMD_MAX_ID));
}

RMD_INLINE rmd_survey *rmd_survey_of(const rmd_slot *slot)
{
    return (rmd_survey *)slot->report + slot->slice;
}

/* Integer sums and maxima come out the same in any order, so threads may share them. */
#ifdef __CUDACC__
RMD_INLINE void rmd_atomic_add(void *word, int64_t value)
{
    atomicAdd(static_cast<unsigned long long *>(word), static_cast<unsigned long long>(value));
}

RMD_INLINE void rmd_atomic_max(uint64_t *word, uint64_t value)
{
    atomicMax(reinterpret_cast<unsigned long long *>(word), static_cast<unsigned long long>(value));
}
#else
RMD_INLINE void rmd_atomic_add(void *word, int64_t value)
{
    __atomic_fetch_add((uint64_t *)word, (uint64_t)value, __ATOMIC_RELAXED);
}

RMD_INLINE void rmd_atomic_max(uint64_t *word, uint64_t value)
{
    uint64_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (seen < value &&
           !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}
#endif

/* Bins add up in fixed point, in two words: totals up to 2^33 are held to 2^-60. */
RMD_INLINE void rmd_fixed_add(uint64_t *words, double value)
{
    double coarse = rint(value * RMD_FIXED_SCALE);
    if (!(fabs(coarse) < 0x1p62)) /* the step has blown up, and will not be written */
        return;
    rmd_atomic_add(words, (int64_t)coarse);
    rmd_atomic_add(words + 1, (int64_t)rint((value * RMD_FIXED_SCALE - coarse) * RMD_FIXED_SCALE));
}

RMD_INLINE double rmd_fixed_value(const uint64_t *words)
{
    return ((double)(int64_t)words[0] + (double)(int64_t)words[1] / RMD_FIXED_SCALE) / RMD_FIXED_SCALE;
}

#endif
