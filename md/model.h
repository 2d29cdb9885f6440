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
    double mass;
    double epsilon, sigma, cutoff;
    bool shift;
    double timestep, skin;
    uint32_t every;
    rmd_precision precision;
} rmd_model;

#endif
