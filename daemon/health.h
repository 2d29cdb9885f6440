/* What a pass's health means to the user. */
#ifndef RMD_HEALTH_H
#define RMD_HEALTH_H

#include "base/status.h"
#include "md/report.h"

/* Which warnings have been given. Starts zeroed. */
typedef struct {
    bool of_skin, of_tail, of_hold;
} rmd_warned;

/* Fails, with the atom, the step and the likely cause, for a pass that blew up. */
rmd_status rmd_health_check(const rmd_model *model, const rmd_health *health);
/* Fails unless the atoms of the pass from `step`, with those absorbed, are as many as `before`. */
rmd_status rmd_health_check_count(const rmd_health *health, int64_t step, uint64_t before, uint64_t atoms);
/* Warns, once each: if atoms outrun the skin, the tail correction does not apply, or a hold meets
 * a wall. */
void rmd_health_warn(const rmd_model *model, const rmd_health *health, const rmd_pass *pass, uint64_t atoms,
                     rmd_warned *warned);

#endif
