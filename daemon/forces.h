/* From the case's [potential], [pair] and [species] to the potential and the masses. */
#ifndef RMD_FORCES_H
#define RMD_FORCES_H

#include "formats/case.h"
#include "formats/data.h"

/* `data` is what the data file gave, or all NAN. Species from 0 to species - 1 exist, and those that have
 * atoms are `present`; the others need no parameters. Fills in the case's defaults (masses, mixed pairs) and
 * logs the values. On RMD_OK the caller frees *out. */
rmd_status rmd_forces_load(rmd_case *c, const rmd_data *data, uint32_t species, const bool present[],
                           double masses[], rmd_potential **out);

#endif
