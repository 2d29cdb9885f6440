#include "formats/data_write.h"

#include "base/log.h"
#include "base/text.h"
#include "formats/rows.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 30 };

static rmd_status start_draft(const char *path, const char *text)
{
    rmd_draft draft;
    RMD_TRY(rmd_draft_create(&draft, path));
    return rmd_draft_close(&draft, rmd_draft_write(&draft, text, strlen(text)));
}

/* LAMMPS refuses a Pair Coeffs section unless a pair style was set first, so the title has those numbers. */
rmd_status rmd_data_write_begin(const char *path, const char *scratch, const rmd_model *model, int64_t step)
{
    const rmd_box *box = &model->box;
    char header[1024];
    snprintf(header, sizeof header,
             "LAMMPS data file from ringmd, step %" PRId64 ", lj/cut with epsilon %s sigma %s cutoff %s\n\n"
             "%" PRIu64 " atoms\n1 atom types\n\n"
             "%s %s xlo xhi\n%s %s ylo yhi\n%s %s zlo zhi\n\n"
             "Masses\n\n1 %s\n\n"
             "Atoms # atomic\n\n",
             step, rmd_exact(model->epsilon).text, rmd_exact(model->sigma).text,
             rmd_exact(model->cutoff).text, model->atoms, rmd_exact(box->low[0]).text,
             rmd_exact(box->high[0]).text, rmd_exact(box->low[1]).text, rmd_exact(box->high[1]).text,
             rmd_exact(box->low[2]).text, rmd_exact(box->high[2]).text, rmd_exact(model->mass).text);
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
    return rmd_draft_close(
        &draft,
        sent == 0 ? RMD_OK : RMD_FAIL(RMD_MACHINE, "cannot write %s: %s", draft.path, strerror(errno)));
}

rmd_status rmd_data_write_finish(const char *path, const char *scratch)
{
    char name[PATH_MAX];
    RMD_TRY(rmd_path(name, "%s" RMD_DRAFT_SUFFIX, scratch));
    int velocities = open(name, O_RDONLY | O_CLOEXEC);
    if (velocities < 0)
        return RMD_FAIL(RMD_MACHINE, "cannot read %s: %s", name, strerror(errno));
    rmd_status status = append_file(path, velocities);
    close(velocities);
    return status;
}
