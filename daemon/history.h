/* The `run` object of a checkpoint's manifest: all that a resume needs besides the atoms and the model.
 * docs/checkpoints.md lists its fields. */
#ifndef RMD_HISTORY_H
#define RMD_HISTORY_H

#include "daemon/json.h"
#include "daemon/outline.h"
#include "formats/case.h"

/* `given` are the settings before the case's defaults were filled in. `earlier` is the history that the run
 * resumed from, or NULL. The caller owns *out. */
rmd_status rmd_history_make(const rmd_case *c, const rmd_outline *outline, json_t *given, json_t *earlier,
                            json_t **out);
/* Takes over `ledger`, and adds the new warnings. */
rmd_status rmd_history_update(json_t *history, json_t *ledger);
/* The run's warnings so far, those before a resume included; NULL if memory ran out. The history owns them.
 */
json_t *rmd_history_warnings(json_t *history);
json_t *rmd_history_ledger(json_t *history);

/* Refuses a case that differs in what a resume may not change. `path` is the checkpoint's. */
rmd_status rmd_history_check(json_t *history, const char *path, const rmd_case *c, json_t *given);
/* After that check. Puts the run's first step, its time and its averages back as they were. */
void rmd_history_restore(json_t *history, rmd_case *c, rmd_outline *outline);

#endif
