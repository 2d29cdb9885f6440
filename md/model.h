/* The physical system, in the user's axes and units. */
#ifndef RMD_MODEL_H
#define RMD_MODEL_H

#include <stdbool.h>
#include <stdint.h>

enum { RMD_MAX_EVERY = 1000 }; /* steps in a pass */

typedef enum { RMD_FACE_PERIODIC, RMD_FACE_REFLECT } rmd_face;
typedef enum { RMD_PRECISION_MIXED, RMD_PRECISION_DOUBLE } rmd_precision;

typedef struct {
    double low[3], high[3];
    rmd_face faces[3][2]; /* low, high; an axis is periodic at both or at neither */
} rmd_box;

typedef struct {
    rmd_box box;
    uint64_t atoms;
    double density; /* where the atoms are at the start; it sizes buffers and changes no result */
    double mass;
    double epsilon, sigma, cutoff;
    bool shift;
    double timestep, skin;
    uint32_t every;
    rmd_precision precision;
    int32_t grid[3];    /* cells of the output grid */
    int32_t profile[3]; /* bins of the profile: 1 on the two other axes */
} rmd_model;

static inline double rmd_box_volume(const rmd_box *box)
{
    return (box->high[0] - box->low[0]) * (box->high[1] - box->low[1]) * (box->high[2] - box->low[2]);
}

#endif
