/* Reads back a file of vtk/grid.h, and no other writer's, in fixed memory. A file that is not such a grid is
 * RMD_INPUT. One thread at a time uses a given reader. */
#ifndef RMD_VTK_GRID_READ_H
#define RMD_VTK_GRID_READ_H

#include "vtk/grid.h"

typedef struct rmd_vtk_grid_reader rmd_vtk_grid_reader;
typedef void rmd_vtk_taker(void *context, const double *values, size_t count);

/* Gives `grid` its box, its counts and `compress`. Borrows `path`. On RMD_OK the caller owns *out. */
rmd_status rmd_vtk_grid_open(const char *path, rmd_vtk_grid *grid, rmd_vtk_grid_reader **out);
/* Hands `take` a field of one component, a piece at a time, and never more values than there are cells. */
rmd_status rmd_vtk_grid_read(rmd_vtk_grid_reader *reader, const char *name, rmd_vtk_taker *take,
                             void *context);
void rmd_vtk_grid_close(rmd_vtk_grid_reader *reader);

#endif
