#ifndef RMD_PHYSICS_H
#define RMD_PHYSICS_H

#include "md/state.h"

/* The model as the kernels want it. */
rmd_physics rmd_physics_make(const rmd_model *model);

/* The skin that lists need if they are to last `every` steps, when a velocity component has this variance,
 * kT / m: four standard deviations of how far two atoms close in on each other in that time. */
double rmd_skin_for(double variance, uint32_t every, double timestep);

static inline size_t rmd_mesh_cells(const rmd_mesh *mesh)
{
    return (size_t)mesh->count[0] * (size_t)mesh->count[1] * (size_t)mesh->count[2];
}

#endif
