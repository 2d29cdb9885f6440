#ifndef RMD_PHYSICS_H
#define RMD_PHYSICS_H

#include "md/observables.h"

/* The model as the kernels want it, but for what lies in device memory; see md/details.h. */
rmd_physics rmd_physics_make(const rmd_model *model);

/* The skin that lists need if they are to last `every` steps, when a velocity component has this variance,
 * kT / m: four standard deviations of how far two atoms close in on each other in that time. */
double rmd_skin_for(double variance, uint32_t every, double timestep);

#endif
