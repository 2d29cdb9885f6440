#include "vtk/points.h"

#include "vtk/xml.h"

#include <inttypes.h>
#include <string.h>

enum { VERTEX_CELL = 1 };

static const struct {
    const char *type, *name;
    unsigned components;
    size_t point_bytes;
} columns[RMD_VTK_COLUMNS] = {
    [RMD_VTK_ID] = {"Int64", "id", 1, sizeof(int64_t)},
    [RMD_VTK_TYPE] = {"UInt16", "type", 1, sizeof(uint16_t)},
    [RMD_VTK_VELOCITY] = {"Float32", "velocity", 3, sizeof(float[3])},
    [RMD_VTK_ENERGY] = {"Float32", "potential_energy", 1, sizeof(float)},
    [RMD_VTK_CONNECTIVITY] = {"Int64", "connectivity", 1, sizeof(int64_t)},
    [RMD_VTK_CELL_END] = {"Int64", "offsets", 1, sizeof(int64_t)},
    [RMD_VTK_CELL_TYPE] = {"UInt8", "types", 1, sizeof(uint8_t)},
    [RMD_VTK_POSITION] = {"Float64", "Points", 3, sizeof(double[3])},
};

rmd_vtk_array rmd_vtk_points_array(rmd_vtk_column column, uint64_t most, bool compress)
{
    bool narrow = (column == RMD_VTK_CONNECTIVITY || column == RMD_VTK_CELL_END) && most <= INT32_MAX;
    return (rmd_vtk_array){.type = narrow ? "Int32" : columns[column].type,
                           .name = columns[column].name,
                           .components = columns[column].components,
                           .compress = compress,
                           .chunk_bytes = RMD_VTK_CHUNK_POINTS *
                                          (narrow ? sizeof(int32_t) : columns[column].point_bytes)};
}

static inline size_t copy_member(const void *member, size_t bytes, size_t count, char *raw)
{
    for (size_t i = 0; i < count; i++)
        memcpy(raw + i * bytes, (const char *)member + i * sizeof(rmd_vtk_point), bytes);
    return count * bytes;
}

static size_t count_up(const rmd_vtk_array *array, uint64_t first, size_t count, void *raw)
{
    size_t bytes = array->chunk_bytes / RMD_VTK_CHUNK_POINTS;
    for (size_t i = 0; i < count; i++) {
        if (bytes == sizeof(uint32_t))
            ((uint32_t *)raw)[i] = (uint32_t)(first + i);
        else
            ((uint64_t *)raw)[i] = first + i;
    }
    return count * bytes;
}

size_t rmd_vtk_points_extract(const rmd_vtk_array arrays[RMD_VTK_COLUMNS], rmd_vtk_column column,
                              const rmd_vtk_point *points, size_t count, uint64_t before, void *raw)
{
    switch (column) {
    case RMD_VTK_ID:
        return copy_member(&points->id, sizeof points->id, count, raw);
    case RMD_VTK_TYPE:
        return copy_member(&points->type, sizeof points->type, count, raw);
    case RMD_VTK_VELOCITY:
        return copy_member(points->velocity, sizeof points->velocity, count, raw);
    case RMD_VTK_ENERGY:
        return copy_member(&points->energy, sizeof points->energy, count, raw);
    case RMD_VTK_CONNECTIVITY:
        return count_up(&arrays[column], before, count, raw);
    case RMD_VTK_CELL_END:
        return count_up(&arrays[column], before + 1, count, raw);
    case RMD_VTK_CELL_TYPE:
        memset(raw, VERTEX_CELL, count);
        return count;
    default:
        return copy_member(points->position, sizeof points->position, count, raw);
    }
}

void rmd_vtk_points_print_piece(FILE *xml, const rmd_vtk_array arrays[RMD_VTK_COLUMNS], uint64_t count)
{
    fprintf(xml, "    <Piece NumberOfPoints=\"%" PRIu64 "\" NumberOfCells=\"%" PRIu64 "\">\n", count, count);
    rmd_vtk_xml_print_arrays(xml, "PointData", arrays, RMD_VTK_CONNECTIVITY);
    rmd_vtk_xml_print_arrays(xml, "Cells", &arrays[RMD_VTK_CONNECTIVITY],
                             RMD_VTK_POSITION - RMD_VTK_CONNECTIVITY);
    rmd_vtk_xml_print_arrays(xml, "Points", &arrays[RMD_VTK_POSITION], 1);
    fputs("    </Piece>\n", xml);
}
