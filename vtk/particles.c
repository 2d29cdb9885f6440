/* The file holds each array in one stretch, but atoms arrive with all their values, and neither their number
 * nor their packed size is known until the end. So the positions, which are half of the bytes, go straight
 * into the draft, and the chunks of the other arrays wait in the scratch file to be copied after them.
 * Only an array's last chunk may be short: points that do not yet fill one wait at the scratch
 * file's start. */
#include "vtk/particles.h"

#include "base/checksum.h"
#include "base/file.h"
#include "base/log.h"
#include "vtk/points.h"
#include "vtk/xml.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WAITING_BYTES (RMD_VTK_CHUNK_POINTS * sizeof(rmd_vtk_point))

struct rmd_vtk_particles {
    rmd_vtk_particles_info info;
    rmd_vtk_array arrays[RMD_VTK_COLUMNS];
    uint64_t packed; /* points */
    size_t waiting;  /* points */
    uint64_t positions_start, draft_end, scratch_end;
};

/* The files and buffers of one call. */
typedef struct {
    rmd_vtk_particles *writer;
    rmd_team *team; /* NULL to do without */
    rmd_draft draft, scratch;
    int scratch_reader;
    rmd_vtk_point *points; /* the first writer->waiting of them are only in the scratch file */
    size_t count, room;
    rmd_vtk_chunk *chunks;            /* RMD_VTK_COLUMNS for each chunk of points */
    char (*raw)[RMD_VTK_CHUNK_BYTES]; /* one for each member */
} workspace;

static rmd_status create_empty(const char *path)
{
    rmd_draft draft;
    RMD_TRY(rmd_draft_create(&draft, path));
    return rmd_draft_close(&draft, RMD_OK);
}

rmd_status rmd_vtk_particles_begin(const rmd_vtk_particles_info *info, rmd_vtk_particles **out)
{
    *out = NULL;
    RMD_TRY(create_empty(info->path));
    RMD_TRY(create_empty(info->scratch));
    rmd_vtk_particles *writer = malloc(sizeof *writer);
    if (!writer)
        return RMD_NO_MEMORY();
    *writer = (rmd_vtk_particles){.info = *info, .scratch_end = WAITING_BYTES};
    for (rmd_vtk_column column = 0; column < RMD_VTK_COLUMNS; column++)
        writer->arrays[column] = rmd_vtk_points_array(column, info->most, info->compress);
    uint64_t most_chunks = RMD_CEIL_DIV(info->most, RMD_VTK_CHUNK_POINTS);
    writer->positions_start = RMD_VTK_XML_BYTES + RMD_VTK_COLUMNS * RMD_VTK_ELEMENT_BYTES +
                              rmd_vtk_array_header_bytes(&writer->arrays[RMD_VTK_POSITION], most_chunks);
    writer->draft_end = writer->positions_start;
    *out = writer;
    return RMD_OK;
}

void rmd_vtk_particles_destroy(rmd_vtk_particles *writer)
{
    if (!writer)
        return;
    for (size_t column = 0; column < RMD_VTK_COLUMNS; column++)
        rmd_vtk_array_free(&writer->arrays[column]);
    free(writer);
}

/* ---- The workspace ---- */

/* Whatever this returns, close_workspace must follow. */
static rmd_status open_workspace(workspace *work, rmd_vtk_particles *writer, rmd_team *team, size_t chunks)
{
    *work = (workspace){.writer = writer,
                        .team = team,
                        .draft.descriptor = -1,
                        .scratch.descriptor = -1,
                        .scratch_reader = -1,
                        .count = writer->waiting,
                        .room = chunks * RMD_VTK_CHUNK_POINTS};
    RMD_TRY(rmd_draft_reopen(&work->draft, writer->info.path));
    RMD_TRY(rmd_draft_reopen(&work->scratch, writer->info.scratch));
    work->scratch_reader = open(work->scratch.path, O_RDONLY | O_CLOEXEC);
    if (work->scratch_reader < 0)
        return rmd_cannot("read", work->scratch.path);
    work->points = reallocarray(NULL, work->room, sizeof *work->points);
    work->chunks = reallocarray(NULL, chunks * RMD_VTK_COLUMNS, sizeof *work->chunks);
    work->raw = reallocarray(NULL, team ? rmd_team_size(team) : 1, sizeof *work->raw);
    return work->points && work->chunks && work->raw ? RMD_OK : RMD_NO_MEMORY();
}

static rmd_status close_workspace(workspace *work, rmd_status status)
{
    free(work->raw);
    free(work->chunks);
    free(work->points);
    if (work->scratch_reader >= 0)
        close(work->scratch_reader);
    if (work->scratch.descriptor >= 0)
        status = rmd_draft_close(&work->scratch, status);
    if (work->draft.descriptor >= 0)
        status = rmd_draft_close(&work->draft, status);
    return status;
}

static rmd_status read_scratch(const workspace *work, uint64_t position, void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t got =
            pread(work->scratch_reader, (char *)data + done, bytes - done, (off_t)(position + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return RMD_FAIL(RMD_MACHINE, "cannot read %s: %s", work->scratch.path,
                            got == 0 ? "it is cut short" : strerror(errno));
    }
    return RMD_OK;
}

/* ---- Adding atoms ---- */

static void pack_column(void *context, size_t index, unsigned member)
{
    const workspace *work = context;
    const rmd_vtk_particles *writer = work->writer;
    rmd_vtk_column column = (rmd_vtk_column)(index % RMD_VTK_COLUMNS);
    size_t first = index / RMD_VTK_COLUMNS * RMD_VTK_CHUNK_POINTS;
    size_t count = RMD_MIN(work->count - first, RMD_VTK_CHUNK_POINTS);
    size_t bytes = rmd_vtk_points_extract(writer->arrays, column, work->points + first, count,
                                          writer->packed + first, work->raw[member]);
    rmd_vtk_array_pack(&writer->arrays[column], work->raw[member], bytes, &work->chunks[index]);
}

/* Packs and writes the first chunks of the points, and keeps the points that remain. */
static rmd_status write_chunks(workspace *work, size_t chunks)
{
    rmd_vtk_particles *writer = work->writer;
    if (chunks == 0)
        return RMD_OK;
    RMD_TRY(read_scratch(work, 0, work->points, writer->waiting * sizeof *work->points));
    writer->waiting = 0;

    size_t tasks = chunks * RMD_VTK_COLUMNS;
    if (work->team)
        rmd_team_run(work->team, tasks, pack_column, work);
    else
        for (size_t i = 0; i < tasks; i++)
            pack_column(work, i, 0);
    for (size_t i = 0; i < tasks; i++) {
        bool direct = i % RMD_VTK_COLUMNS == RMD_VTK_POSITION;
        RMD_TRY(rmd_vtk_array_write_chunk(&writer->arrays[i % RMD_VTK_COLUMNS], &work->chunks[i],
                                          direct ? &work->draft : &work->scratch,
                                          direct ? &writer->draft_end : &writer->scratch_end));
    }

    size_t written = RMD_MIN(work->count, chunks * RMD_VTK_CHUNK_POINTS);
    writer->packed += written;
    work->count -= written;
    memmove(work->points, work->points + written, work->count * sizeof *work->points);
    return RMD_OK;
}

/* The mix leaves no trace of the regular spacing of ids in a lattice. */
static bool is_picked(int64_t id, double fraction)
{
    return (double)(rmd_checksum_term((uint64_t)id, 0) >> 11) * 0x1p-53 < fraction;
}

static rmd_vtk_point point_of(const rmd_vtk_atoms *atoms, size_t atom)
{
    rmd_vtk_point point = {.id = atoms->id[atom],
                           .energy = (float)atoms->energy[atom],
                           .type = atoms->type[atom * atoms->type_stride]};
    for (size_t axis = 0; axis < 3; axis++) {
        point.position[axis] = atoms->position[axis * atoms->count + atom];
        point.velocity[axis] = (float)atoms->velocity[axis * atoms->count + atom];
    }
    return point;
}

static rmd_status add_atoms(workspace *work, const rmd_vtk_atoms *atoms)
{
    rmd_vtk_particles *writer = work->writer;
    for (size_t atom = 0; atom < atoms->count; atom++) {
        if (!is_picked(atoms->id[atom], writer->info.fraction))
            continue;
        if (work->count == work->room)
            RMD_TRY(write_chunks(work, work->count / RMD_VTK_CHUNK_POINTS));
        work->points[work->count++] = point_of(atoms, atom);
    }
    RMD_TRY(write_chunks(work, work->count / RMD_VTK_CHUNK_POINTS));
    RMD_TRY(rmd_draft_patch(&work->scratch, writer->waiting * sizeof *work->points,
                            work->points + writer->waiting,
                            (work->count - writer->waiting) * sizeof *work->points));
    writer->waiting = work->count;
    return RMD_OK;
}

rmd_status rmd_vtk_particles_add(rmd_vtk_particles *writer, rmd_team *team, const rmd_vtk_atoms *atoms)
{
    if (atoms->count == 0)
        return RMD_OK;
    size_t chunks = RMD_CEIL_DIV(writer->waiting + atoms->count, RMD_VTK_CHUNK_POINTS);
    workspace work;
    rmd_status status = open_workspace(&work, writer, team, RMD_MIN(chunks, rmd_team_size(team)));
    return close_workspace(&work, status == RMD_OK ? add_atoms(&work, atoms) : status);
}

/* ---- Finishing ---- */

/* Copies a column's chunks from among the others in the scratch file to the end of the draft. */
static rmd_status copy_column(workspace *work, size_t column)
{
    rmd_vtk_particles *writer = work->writer;
    uint64_t position = WAITING_BYTES;
    for (size_t chunk = 0; chunk < writer->arrays[column].chunks; chunk++) {
        for (size_t other = 0; other < RMD_VTK_POSITION; other++) {
            size_t bytes = writer->arrays[other].sizes[chunk];
            if (other == column) {
                RMD_TRY(read_scratch(work, position, work->chunks->data, bytes));
                RMD_TRY(rmd_draft_patch(&work->draft, writer->draft_end, work->chunks->data, bytes));
                writer->draft_end += bytes;
            }
            position += bytes;
        }
    }
    return RMD_OK;
}

static void print_piece(FILE *xml, const void *context)
{
    const rmd_vtk_particles *writer = context;
    rmd_vtk_points_print_piece(xml, writer->arrays, writer->packed);
}

static rmd_status complete(workspace *work)
{
    rmd_vtk_particles *writer = work->writer;
    RMD_TRY(write_chunks(work, RMD_CEIL_DIV(work->count, RMD_VTK_CHUNK_POINTS)));
    if (writer->packed > writer->info.most)
        return RMD_FAIL(RMD_INVALID, "%s was given more atoms than announced", writer->info.path);

    const rmd_vtk_array *positions = &writer->arrays[RMD_VTK_POSITION];
    uint64_t header_bytes = rmd_vtk_array_header_bytes(positions, positions->chunks);
    uint64_t data_start = writer->positions_start - header_bytes;
    RMD_TRY(rmd_vtk_array_write_header(positions, &work->draft, data_start));
    /* The data runs against the order of the XML. meshio finds each array as the first with its offset, while
     * it changes the offsets of those that it has read; in this order it cannot meet one of them first. */
    for (size_t column = RMD_VTK_POSITION; column-- > 0;) {
        writer->arrays[column].offset = writer->draft_end - data_start;
        RMD_TRY(rmd_vtk_array_write_header(&writer->arrays[column], &work->draft, writer->draft_end));
        writer->draft_end += header_bytes;
        RMD_TRY(copy_column(work, column));
    }
    rmd_vtk_xml xml = {.type = "UnstructuredGrid",
                       .attributes = "",
                       .time = writer->info.time,
                       .compress = writer->info.compress,
                       .print_piece = print_piece,
                       .context = writer,
                       .data_start = data_start,
                       .data_end = writer->draft_end};
    return rmd_vtk_xml_write(&xml, &work->draft);
}

rmd_status rmd_vtk_particles_finish(rmd_vtk_particles *writer)
{
    workspace work;
    rmd_status status = open_workspace(&work, writer, NULL, 1);
    return close_workspace(&work, status == RMD_OK ? complete(&work) : status);
}
