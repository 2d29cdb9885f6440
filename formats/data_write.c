#include "formats/data_write.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "formats/rows.h"
#include "formats/terms.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 30, HEADER_BYTES = 1024 + 32 * RMD_MAX_SPECIES };

static rmd_status start_draft(const char *path, const char *text)
{
    rmd_draft draft;
    RMD_TRY(rmd_draft_create(&draft, path));
    return rmd_draft_close(&draft, rmd_draft_write(&draft, text, strlen(text)));
}

/* LAMMPS refuses a Pair Coeffs section unless a pair style was set first, so the title has the numbers of a
 * single Lennard-Jones species. */
static void print_title(char *title, const rmd_model *model, int64_t step)
{
    const rmd_pair *pair = rmd_potential_pair(model->potential, 0, 0);
    int length = sprintf(title, "LAMMPS data file from ringmd, step %" PRId64 ", units = %s", step,
                         RMD_UNITS_NAMES[model->units]);
    if (model->potential->form == RMD_FORM_LJ && model->potential->species == 1)
        sprintf(title + length, ", lj/cut with epsilon %s sigma %s cutoff %s", rmd_exact(pair->epsilon).text,
                rmd_exact(pair->sigma).text, rmd_exact(pair->cutoff).text);
}

static void print_header(char header[HEADER_BYTES], const rmd_model *model, int64_t step, uint64_t atoms)
{
    print_title(header, model, step);
    char *end = header + strlen(header);
    end += sprintf(end, "\n\n%s atoms\n%u atom types\n\n", rmd_rows_count(atoms, model->atoms).text,
                   model->potential->species);
    for (int axis = 0; axis < 3; axis++)
        end += sprintf(end, "%s %s %clo %chi\n", rmd_exact(model->box.low[axis]).text,
                       rmd_exact(model->box.high[axis]).text, "xyz"[axis], "xyz"[axis]);
    end = stpcpy(end, "\nMasses\n\n");
    for (uint32_t i = 0; i < model->potential->species; i++)
        end += sprintf(end, "%u %s\n", i + 1, rmd_exact(model->species[i].mass).text);
    if (atoms > 0)
        sprintf(end, "\nAtoms # atomic\n\n");
}

rmd_status rmd_data_write_begin(const char *path, const char *scratch, const rmd_model *model, int64_t step)
{
    char header[HEADER_BYTES];
    print_header(header, model, step, model->atoms);
    RMD_TRY(start_draft(path, header));
    return start_draft(scratch, "\nVelocities\n\n");
}

static int print_position(char text[RMD_ROW_BYTES], const rmd_row *row)
{
    const double *x = row->position;
    const int16_t *image = row->tag.image;
    return snprintf(text, RMD_ROW_BYTES, "%" PRId64 " %d %.17g %.17g %.17g %d %d %d\n", row->id,
                    row->tag.type, x[0], x[1], x[2], image[0], image[1], image[2]);
}

static int print_velocity(char text[RMD_ROW_BYTES], const rmd_row *row)
{
    const double *v = row->velocity;
    return snprintf(text, RMD_ROW_BYTES, "%" PRId64 " %.17g %.17g %.17g\n", row->id, v[0], v[1], v[2]);
}

rmd_status rmd_data_write_add(const char *path, const char *scratch, rmd_team *team, const void *frame,
                              size_t count)
{
    RMD_TRY(rmd_rows_append(path, team, frame, count, print_position));
    return rmd_rows_append(scratch, team, frame, count, print_velocity);
}

static rmd_status append_file(const char *path, int source)
{
    rmd_draft draft;
    RMD_TRY(rmd_draft_reopen(&draft, path));
    ssize_t sent;
    do
        sent = sendfile(draft.descriptor, source, NULL, COPY_BYTES);
    while (sent > 0 || (sent < 0 && errno == EINTR));
    return rmd_draft_close(&draft, sent == 0 ? RMD_OK : rmd_cannot("write", draft.path));
}

rmd_status rmd_data_write_finish(const char *path, const char *scratch, const rmd_model *model, int64_t step,
                                 uint64_t atoms)
{
    char header[HEADER_BYTES], name[PATH_MAX];
    print_header(header, model, step, atoms);
    if (atoms == 0)
        return start_draft(path, header);
    RMD_TRY(rmd_rows_replace_header(path, header));
    RMD_TRY(rmd_path(name, "%s" RMD_DRAFT_SUFFIX, scratch));
    int velocities = open(name, O_RDONLY | O_CLOEXEC);
    if (velocities < 0)
        return rmd_cannot("read", name);
    rmd_status status = append_file(path, velocities);
    close(velocities);
    return status;
}
