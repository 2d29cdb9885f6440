/* LAMMPS text dumps whose numbers read back exactly. These functions write the draft of `path` (see
 * base/file.h) and leave it closed; it is whole once model->atoms atoms have been added. */
#ifndef RMD_DUMP_H
#define RMD_DUMP_H

#include "base/team.h"
#include "md/model.h"

enum { RMD_DUMP_ATOM_BYTES = 200 }; /* of a usual row */

rmd_status rmd_dump_begin(const char *path, const rmd_model *model, int64_t step);
/* `frame` is as in md/observables.h. */
rmd_status rmd_dump_add(const char *path, rmd_team *team, const void *frame, size_t count);

#endif
