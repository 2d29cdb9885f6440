#include "vtk/grid_read.h"

#include "base/file.h"
#include "base/inline.h"
#include "base/log.h"
#include "vtk/xml.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { FRONT_BYTES = 4 * RMD_VTK_XML_BYTES, MOST_ON_AN_EDGE = 1 << 20, WORD = sizeof(uint64_t) };

struct rmd_vtk_grid_reader {
    const char *path;
    int descriptor;
    bool compress;
    uint64_t cells, data_start;
    char front[FRONT_BYTES + 1];
    rmd_vtk_chunk packed;
    double values[RMD_VTK_CHUNK_BYTES / sizeof(double)];
};

static rmd_status damaged(const rmd_vtk_grid_reader *reader)
{
    return RMD_FAIL(RMD_INPUT, "%s is damaged, or is not a grid that ringmd wrote", reader->path);
}

/* Moves *place past what it reads. */
static rmd_status read_at(const rmd_vtk_grid_reader *reader, uint64_t *place, void *data, uint64_t bytes)
{
    ssize_t got = *place < INT64_MAX / 2 ? pread(reader->descriptor, data, bytes, (off_t)*place) : 0;
    *place += bytes;
    if (got < 0)
        return rmd_cannot("read", reader->path);
    return (uint64_t)got == bytes ? RMD_OK : damaged(reader);
}

/* What follows the first `mark` in `text`, which may be NULL; else NULL. */
static const char *after(const char *text, const char *mark)
{
    const char *found = text ? strstr(text, mark) : NULL;
    return found ? found + strlen(mark) : NULL;
}

static rmd_status unpack(rmd_vtk_grid_reader *reader, uint64_t *size_place, uint64_t *place, uLongf *bytes)
{
    uint64_t size = 0;
    RMD_TRY(read_at(reader, size_place, &size, WORD));
    if (size > sizeof reader->packed.data)
        return damaged(reader);
    RMD_TRY(read_at(reader, place, reader->packed.data, size));
    int result = uncompress((Bytef *)reader->values, bytes, reader->packed.data, size);
    return result == Z_OK && *bytes > 0 && *bytes % sizeof(double) == 0 ? RMD_OK : damaged(reader);
}

static rmd_status read_array(rmd_vtk_grid_reader *reader, const char *name, uint64_t count,
                             rmd_vtk_taker *take, void *context)
{
    char mark[RMD_VTK_ELEMENT_BYTES];
    snprintf(mark, sizeof mark, "\"Float64\" Name=\"%s\" format=\"appended\" offset=\"", name);
    const char *offset = after(reader->front, mark);
    if (!offset)
        return damaged(reader);
    uint64_t place = reader->data_start + strtoull(offset, NULL, 10);
    uint64_t header[3] = {0}; /* the bytes; or the chunks and two sizes, before that of each packed chunk */
    RMD_TRY(read_at(reader, &place, header, reader->compress ? sizeof header : WORD));
    if (!reader->compress && header[0] != count * sizeof(double))
        return damaged(reader);
    uint64_t size_place = place;
    place += reader->compress ? header[0] * WORD : 0;
    while (count > 0) {
        uLongf bytes = RMD_MIN(count, RMD_COUNT_OF(reader->values)) * sizeof(double);
        RMD_TRY(reader->compress ? unpack(reader, &size_place, &place, &bytes)
                                 : read_at(reader, &place, reader->values, bytes));
        take(context, reader->values, bytes / sizeof(double));
        count -= bytes / sizeof(double);
    }
    return RMD_OK;
}

static void widen(void *context, const double *edges, size_t count)
{
    double *ends = context;
    ends[0] = fmin(ends[0], edges[0]);
    ends[1] = edges[count - 1];
}

static rmd_status read_shape(rmd_vtk_grid_reader *reader, rmd_vtk_grid *grid)
{
    static const char *const axes[] = {"x", "y", "z"};
    if (pread(reader->descriptor, reader->front, FRONT_BYTES, 0) < 0)
        return rmd_cannot("read", reader->path);
    const char *extent = after(reader->front, "<RectilinearGrid WholeExtent=\"");
    const char *data = after(after(extent, "<AppendedData encoding=\"raw\">"), "_");
    if (!data)
        return damaged(reader);
    reader->data_start = (uint64_t)(data - reader->front);
    reader->compress = strstr(reader->front, "vtkZLibDataCompressor") != NULL;
    reader->cells = 1;
    *grid = (rmd_vtk_grid){.compress = reader->compress};
    for (int axis = 0; axis < 3; axis++) {
        char *rest = NULL;
        long first = strtol(extent, &rest, 10);
        long count = strtol(rest, &rest, 10);
        double ends[2] = {INFINITY, NAN};
        if (first != 0 || count < 1 || count > MOST_ON_AN_EDGE)
            return damaged(reader);
        RMD_TRY(read_array(reader, axes[axis], (uint64_t)count + 1, widen, ends));
        if (!isfinite(ends[1] - ends[0]) || ends[1] <= ends[0])
            return damaged(reader);
        grid->low[axis] = ends[0];
        grid->high[axis] = ends[1];
        grid->count[axis] = (int32_t)count;
        reader->cells *= (uint64_t)count;
        extent = rest;
    }
    return RMD_OK;
}

rmd_status rmd_vtk_grid_open(const char *path, rmd_vtk_grid *grid, rmd_vtk_grid_reader **out)
{
    rmd_vtk_grid_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return RMD_NO_MEMORY();
    reader->path = path;
    reader->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    rmd_status status = reader->descriptor < 0 ? rmd_cannot("read", reader->path) : read_shape(reader, grid);
    if (status == RMD_OK)
        *out = reader;
    else
        rmd_vtk_grid_close(reader);
    return status;
}

rmd_status rmd_vtk_grid_read(rmd_vtk_grid_reader *reader, const char *name, rmd_vtk_taker *take,
                             void *context)
{
    return read_array(reader, name, reader->cells, take, context);
}

void rmd_vtk_grid_close(rmd_vtk_grid_reader *reader)
{
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    free(reader);
}
