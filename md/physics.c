#include "md/physics.h"

static rmd_mesh make_mesh(const rmd_cells *cells, const int32_t count[3])
{
    rmd_mesh mesh;
    for (int axis = 0; axis < 3; axis++) {
        mesh.count[axis] = count[cells->axis[axis]];
        mesh.per_width[axis] = mesh.count[axis] / cells->length[axis];
    }
    return mesh;
}

rmd_physics rmd_physics_make(const rmd_model *model)
{
    rmd_cells cells = rmd_cells_make(model);
    double cutoff = model->cutoff / model->sigma;
    double s6 = pow(cutoff, -6);
    /* Between walls that are closer than the reach, one reflection must still bring an atom back. */
    double farthest = fmin(cells.reach, fmin(cells.length[0], fmin(cells.length[1], cells.length[2])));
    return (rmd_physics){.cells = cells,
                         .per_sigma = 1 / model->sigma,
                         .cutoff_squared = cutoff * cutoff,
                         .energy_shift = model->shift ? s6 * (s6 - 1) : 0,
                         .force_unit = 48 * model->epsilon / model->sigma,
                         .energy_unit = 0.5 * 4 * model->epsilon,
                         .virial_unit = 0.5 * 48 * model->epsilon,
                         .timestep = model->timestep,
                         .per_mass = 1 / model->mass,
                         .farthest = farthest,
                         .per_speed_unit = model->timestep / farthest,
                         .grid = make_mesh(&cells, model->grid),
                         .profile = make_mesh(&cells, model->profile)};
}

double rmd_skin_for(double variance, uint32_t every, double timestep)
{
    return 4 * (every - 1) * timestep * sqrt(2 * variance);
}
