#include "vtk/grid.h"

#include "base/inline.h"
#include "base/log.h"
#include "vtk/xml.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 128 << 10, CHUNKS_PER_MEMBER = 4 };

typedef struct {
    const rmd_vtk_grid *grid;
    rmd_team *team;
    char extent[48];
    rmd_vtk_array *arrays; /* the fields, and then the three axes */
    rmd_vtk_chunk *chunks;
    size_t chunk_room;
    rmd_draft draft;
    uint64_t data_start, position;
} writer;

typedef struct {
    const rmd_vtk_array *array;
    const char *raw;
    size_t bytes; /* from `raw` to the array's end */
    rmd_vtk_chunk *chunks;
} batch;

static void pack_chunk(void *context, size_t index, unsigned member)
{
    const batch *work = context;
    size_t start = index * CHUNK_BYTES;
    rmd_vtk_array_pack(work->array, work->raw + start, RMD_MIN(work->bytes - start, CHUNK_BYTES),
                       &work->chunks[index]);
}

static rmd_status write_array(writer *out, size_t index, const rmd_vtk_field *field, size_t tuples)
{
    size_t bytes = tuples * field->components * sizeof(double), total = RMD_CEIL_DIV(bytes, CHUNK_BYTES);
    uint64_t header = out->position;
    rmd_vtk_array *array = &out->arrays[index];
    *array = (rmd_vtk_array){.type = "Float64",
                             .name = field->name,
                             .components = field->components,
                             .compress = out->grid->compress,
                             .chunk_bytes = CHUNK_BYTES,
                             .offset = header - out->data_start};
    out->position += rmd_vtk_array_header_bytes(array, total);
    for (size_t done = 0; done < total; done += out->chunk_room) {
        size_t count = RMD_MIN(out->chunk_room, total - done), start = done * CHUNK_BYTES;
        batch work = {array, (const char *)field->values + start, bytes - start, out->chunks};
        rmd_team_run(out->team, count, pack_chunk, &work);
        for (size_t i = 0; i < count; i++)
            RMD_TRY(rmd_vtk_array_write_chunk(array, &out->chunks[i], &out->draft, &out->position));
    }
    return rmd_vtk_array_write_header(array, &out->draft, header);
}

static rmd_status write_axis(writer *out, size_t axis)
{
    static const char *const names[] = {"x", "y", "z"};
    const rmd_vtk_grid *grid = out->grid;
    size_t cells = (size_t)grid->count[axis];
    double *edges = reallocarray(NULL, cells + 1, sizeof *edges);
    if (!edges)
        return RMD_NO_MEMORY();
    for (size_t i = 0; i < cells; i++)
        edges[i] = grid->low[axis] + (grid->high[axis] - grid->low[axis]) * (double)i / (double)cells;
    edges[cells] = grid->high[axis];
    rmd_status status =
        write_array(out, grid->field_count + axis, &(rmd_vtk_field){names[axis], 1, edges}, cells + 1);
    free(edges);
    return status;
}

static void print_piece(FILE *xml, const void *context)
{
    const writer *out = context;
    size_t fields = out->grid->field_count;
    fprintf(xml, "    <Piece Extent=\"%s\">\n", out->extent);
    rmd_vtk_xml_print_arrays(xml, "CellData", out->arrays, fields);
    rmd_vtk_xml_print_arrays(xml, "Coordinates", out->arrays + fields, 3);
    fputs("    </Piece>\n", xml);
}

static rmd_status write_content(writer *out)
{
    const rmd_vtk_grid *grid = out->grid;
    out->data_start = RMD_VTK_XML_BYTES + (grid->field_count + 3) * RMD_VTK_ELEMENT_BYTES;
    for (size_t i = 0; i < grid->field_count; i++)
        out->data_start += strlen(grid->fields[i].name);
    out->position = out->data_start;

    size_t cells = (size_t)grid->count[0] * (size_t)grid->count[1] * (size_t)grid->count[2];
    for (size_t i = 0; i < grid->field_count; i++)
        RMD_TRY(write_array(out, i, &grid->fields[i], cells));
    for (size_t axis = 0; axis < 3; axis++)
        RMD_TRY(write_axis(out, axis));

    char attributes[sizeof out->extent + 16];
    snprintf(out->extent, sizeof out->extent, "0 %" PRId32 " 0 %" PRId32 " 0 %" PRId32, grid->count[0],
             grid->count[1], grid->count[2]);
    snprintf(attributes, sizeof attributes, " WholeExtent=\"%s\"", out->extent);
    rmd_vtk_xml xml = {.type = "RectilinearGrid",
                       .attributes = attributes,
                       .time = grid->time,
                       .compress = grid->compress,
                       .print_piece = print_piece,
                       .context = out,
                       .data_start = out->data_start,
                       .data_end = out->position};
    return rmd_vtk_xml_write(&xml, &out->draft);
}

static rmd_status write_draft(writer *out, const char *path)
{
    RMD_TRY(rmd_draft_create(&out->draft, path));
    rmd_status status = write_content(out);
    return rmd_draft_close(&out->draft, status == RMD_OK ? rmd_draft_sync(path) : status);
}

rmd_status rmd_vtk_write_grid(const char *path, const rmd_vtk_grid *grid, rmd_team *team)
{
    size_t arrays = grid->field_count + 3;
    writer out = {.grid = grid, .team = team, .chunk_room = (size_t)rmd_team_size(team) * CHUNKS_PER_MEMBER};
    out.arrays = calloc(arrays, sizeof *out.arrays);
    out.chunks = reallocarray(NULL, out.chunk_room, sizeof *out.chunks);
    rmd_status status = out.arrays && out.chunks ? write_draft(&out, path) : RMD_NO_MEMORY();
    for (size_t i = 0; out.arrays && i < arrays; i++)
        rmd_vtk_array_free(&out.arrays[i]);
    free(out.chunks);
    free(out.arrays);
    return status;
}
