/* Fields on equal cells over a box, as a VTK rectilinear grid (.vtr). */
#ifndef RMD_VTK_GRID_H
#define RMD_VTK_GRID_H

#include "base/team.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name; /* letters and underscores */
    unsigned components;
    const double *values; /* by cell, x running fastest; a cell's components stand together */
} rmd_vtk_field;

typedef struct {
    double low[3], high[3];
    int32_t count[3];
    double time;
    bool compress;
    const rmd_vtk_field *fields;
    size_t field_count;
} rmd_vtk_grid;

/* Writes the whole draft of `path` (see base/file.h) and waits until it is on the disk. */
rmd_status rmd_vtk_write_grid(const char *path, const rmd_vtk_grid *grid, rmd_team *team);

#endif
