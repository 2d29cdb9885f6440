/* The order of work in one pass. There is one rule: phase p of a slice is ready when that slice and its
 * neighbours have arrived and have finished phase p - 1.
 *
 * Slices arrive in order, from any first slice if the box is periodic. They leave in that order too, but in a
 * periodic box rotated by phases x order: the first to arrive cannot finish before the last have come, and to
 * send slices as they finish would deadlock the next stage. A slot is free again when its slice has left and
 * all its neighbours have finished. */
#ifndef RMD_SCHEDULE_H
#define RMD_SCHEDULE_H

#include "pipeline/worker.h"

typedef struct rmd_schedule rmd_schedule;

typedef struct {
    uint32_t slices;
    uint32_t order; /* a phase reads this many slices to either side, as the phase before left them */
    bool periodic;
} rmd_stencil;

/* The fewest slots in which a pass can finish. */
uint32_t rmd_least_window(rmd_stencil stencil, uint32_t phases);

/* It uses `window` slots from `first_slot` on. With a slot for every slice, slice s always has slot
 * first_slot + s. On RMD_OK the caller owns *out. */
rmd_status rmd_schedule_create(rmd_stencil stencil, uint32_t window, uint32_t first_slot, rmd_schedule **out);
void rmd_schedule_destroy(rmd_schedule *schedule); /* accepts NULL */

/* Only when idle. A pass of no phases lets each slice leave as it arrives. */
rmd_status rmd_schedule_begin(rmd_schedule *schedule, uint32_t phases, uint32_t first_slice);
/* Before the first pass, and once every slice has left. */
bool rmd_schedule_idle(const rmd_schedule *schedule);
uint32_t rmd_schedule_slots_in_use(const rmd_schedule *schedule);

/* Whether a slice is still to come and there is a slot for it; if so, which slice. */
bool rmd_schedule_expects(const rmd_schedule *schedule, uint32_t *slice);
/* The expected slice has arrived. Returns its slot. */
uint32_t rmd_schedule_admit(rmd_schedule *schedule);
/* Writes all the ready items, oldest first and at most one for each slot, and counts them as finished. */
size_t rmd_schedule_take(rmd_schedule *schedule, uint32_t stage, rmd_item *items);
/* The slot of the slice that leaves next, or RMD_NO_SLOT if that has not finished. */
uint32_t rmd_schedule_leaving(const rmd_schedule *schedule);
void rmd_schedule_leave(rmd_schedule *schedule);

#endif
