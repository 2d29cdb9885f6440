/* Rank 0's reader of notes. It puts the ranks' digests in order, checks each, and enters it in the ledger.
 * The closing pass is held back until the last checkpoint is written, so that a longer run can go on from
 * there as if this one had never ended. */
#ifndef RMD_CLERK_H
#define RMD_CLERK_H

#include "daemon/control.h"
#include "daemon/ledger.h"

typedef struct rmd_clerk rmd_clerk;

/* Borrows its arguments. On RMD_OK the caller owns *out. */
rmd_status rmd_clerk_create(rmd_ledger *ledger, rmd_control *control, rmd_clerk **out);
/* The notes thread. */
rmd_status rmd_clerk_take(rmd_clerk *clerk, const void *note, size_t bytes);
/* Any other thread. Sleeps until all passes before `step` are entered and, if `closed`, the closing pass is
 * checked. The caller may then use the ledger, until it lets the pass from `step` be reported. */
rmd_status rmd_clerk_await(rmd_clerk *clerk, int64_t step, bool closed);
/* Likewise, until this many glances are entered. */
rmd_status rmd_clerk_await_glances(rmd_clerk *clerk, uint64_t count);
/* Any thread. From now on both give RMD_CLOSED. */
void rmd_clerk_interrupt(rmd_clerk *clerk);
/* Once the pipeline's threads are gone: enters the closing pass if it has come, and says whether. */
rmd_status rmd_clerk_finish(rmd_clerk *clerk, bool *closed);
void rmd_clerk_destroy(rmd_clerk *clerk); /* accepts NULL */

#endif
