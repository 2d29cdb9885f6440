/* What a pass's health means to the user. */
#ifndef RMD_HEALTH_H
#define RMD_HEALTH_H

#include "base/status.h"
#include "md/report.h"

/* Fails, with the atom, the step and the likely cause, for a pass that blew up or that has not all the atoms.
 */
rmd_status rmd_health_check(const rmd_model *model, const rmd_health *health, int64_t step, uint64_t atoms);
/* Warns, with better values, if atoms are outrunning the skin. Returns whether it did. */
bool rmd_health_warn(const rmd_model *model, const rmd_health *health, int64_t step);

#endif
