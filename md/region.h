/* A part of the box: what lies both in a block and in a sphere, either of which may be endless. As in LAMMPS,
 * it includes its surface, and does not reach across periodic faces. */
#ifndef RMD_REGION_H
#define RMD_REGION_H

#include "base/inline.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
    double low[3], high[3];
    double centre[3], radius;
} rmd_region;

#define RMD_EVERYWHERE                                                                         \
    {                                                                                          \
        {-INFINITY, -INFINITY, -INFINITY}, {INFINITY, INFINITY, INFINITY}, {0, 0, 0}, INFINITY \
    }

RMD_INLINE bool rmd_region_holds(const rmd_region *region, const double position[3])
{
    bool inside = true;
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        inside &= position[axis] >= region->low[axis] && position[axis] <= region->high[axis];
        squared += (position[axis] - region->centre[axis]) * (position[axis] - region->centre[axis]);
    }
    return inside && squared <= region->radius * region->radius;
}

#endif
