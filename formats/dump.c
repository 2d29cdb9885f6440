#include "formats/dump.h"

#include "base/text.h"
#include "formats/rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *boundary(const rmd_box *box, int axis)
{
    return box->faces[axis][0] == RMD_FACE_PERIODIC ? "pp" : "ff";
}

rmd_status rmd_dump_begin(const char *path, const rmd_model *model, int64_t step)
{
    const rmd_box *box = &model->box;
    char header[512];
    snprintf(header, sizeof header,
             "ITEM: TIMESTEP\n%" PRId64 "\n"
             "ITEM: NUMBER OF ATOMS\n%" PRIu64 "\n"
             "ITEM: BOX BOUNDS %s %s %s\n%s %s\n%s %s\n%s %s\n"
             "ITEM: ATOMS id type x y z vx vy vz fx fy fz ix iy iz\n",
             step, model->atoms, boundary(box, 0), boundary(box, 1), boundary(box, 2),
             rmd_exact(box->low[0]).text, rmd_exact(box->high[0]).text, rmd_exact(box->low[1]).text,
             rmd_exact(box->high[1]).text, rmd_exact(box->low[2]).text, rmd_exact(box->high[2]).text);
    rmd_draft draft;
    RMD_TRY(rmd_draft_create(&draft, path));
    return rmd_draft_close(&draft, rmd_draft_write(&draft, header, strlen(header)));
}

static int print_atom(char text[RMD_ROW_BYTES], const rmd_row *row)
{
    const double *x = row->position, *v = row->velocity, *f = row->force;
    const int16_t *image = row->tag.image;
    return snprintf(text, RMD_ROW_BYTES,
                    "%" PRId64 " %d %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g %.17g %d %d %d\n",
                    row->id, row->tag.type, x[0], x[1], x[2], v[0], v[1], v[2], f[0], f[1], f[2], image[0],
                    image[1], image[2]);
}

rmd_status rmd_dump_add(const char *path, rmd_team *team, const void *frame, size_t count)
{
    return rmd_rows_append(path, team, frame, count, print_atom);
}
