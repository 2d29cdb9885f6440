/* The arrays of a VTK unstructured grid that has one vertex cell for each atom. */
#ifndef RMD_VTK_POINTS_H
#define RMD_VTK_POINTS_H

#include "vtk/array.h"

#include <stdio.h>

/* In the order of the XML. */
typedef enum {
    RMD_VTK_ID,
    RMD_VTK_TYPE,
    RMD_VTK_VELOCITY,
    RMD_VTK_ENERGY,
    RMD_VTK_CONNECTIVITY,
    RMD_VTK_CELL_END,
    RMD_VTK_CELL_TYPE,
    RMD_VTK_POSITION,
    RMD_VTK_COLUMNS,
} rmd_vtk_column;

enum { RMD_VTK_CHUNK_POINTS = RMD_VTK_CHUNK_BYTES / sizeof(double[3]) };

typedef struct {
    double position[3];
    int64_t id;
    float velocity[3], energy;
    uint16_t type, unused[3];
} rmd_vtk_point;

/* The empty array of a column, in a file of at most `most` points. */
rmd_vtk_array rmd_vtk_points_array(rmd_vtk_column column, uint64_t most, bool compress);
/* Any thread. Sets `raw` to a column's values for `count` points, which follow `before` others in the file.
 * Returns its bytes. */
size_t rmd_vtk_points_extract(const rmd_vtk_array arrays[RMD_VTK_COLUMNS], rmd_vtk_column column,
                              const rmd_vtk_point *points, size_t count, uint64_t before, void *raw);
void rmd_vtk_points_print_piece(FILE *xml, const rmd_vtk_array arrays[RMD_VTK_COLUMNS], uint64_t count);

#endif
