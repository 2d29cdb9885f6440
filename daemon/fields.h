/* From a grid's sums to a file of its fields. */
#ifndef RMD_FIELDS_H
#define RMD_FIELDS_H

#include "base/team.h"
#include "md/state.h"

enum { RMD_GRID_CELL_BYTES = 6 * sizeof(double) }; /* in the file, uncompressed */

/* Writes the draft of `path`. `words` is the grid's part of a report. */
rmd_status rmd_fields_write(const char *path, const rmd_model *model, const rmd_physics *physics,
                            const uint64_t *words, double time, bool compress, rmd_team *team);

#endif
