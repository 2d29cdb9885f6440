#include "pipeline/schedule.h"

#include "base/log.h"
#include "blocks/pool.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t level; /* 0 before it arrives; then 1 + the phases that it has finished */
    uint32_t slot;
    bool left;
} slice_state;

struct rmd_schedule {
    rmd_stencil stencil;
    uint32_t window, first_slot;
    uint32_t phases, first_slice;
    uint32_t arrived, left;
    slice_state *slices;
    uint32_t held;     /* the slots in use */
    uint32_t *holders; /* their slices, oldest first */
    uint32_t *slots;   /* from `held` on, the free slots */
};

uint32_t rmd_least_window(rmd_stencil stencil, uint32_t phases)
{
    /* A slot is free when the slice `order` ahead has finished, which needs phases x order more to be there.
     * In a periodic box as many again wait from the start for the last slices. */
    uint32_t reach = (phases + 1) * stencil.order;
    return RMD_MIN(stencil.slices, (stencil.periodic ? 2 * reach : reach) + 1);
}

rmd_status rmd_schedule_create(rmd_stencil stencil, uint32_t window, uint32_t first_slot, rmd_schedule **out)
{
    *out = NULL;
    rmd_schedule *schedule = malloc(sizeof *schedule);
    if (!schedule)
        return RMD_NO_MEMORY();
    *schedule = (rmd_schedule){.stencil = stencil,
                               .window = window,
                               .first_slot = first_slot,
                               .arrived = stencil.slices,
                               .left = stencil.slices,
                               .slices = calloc(stencil.slices, sizeof(slice_state)),
                               .holders = calloc(window, sizeof(uint32_t)),
                               .slots = calloc(window, sizeof(uint32_t))};
    if (!schedule->slices || !schedule->holders || !schedule->slots) {
        rmd_schedule_destroy(schedule);
        return RMD_NO_MEMORY();
    }
    *out = schedule;
    return RMD_OK;
}

void rmd_schedule_destroy(rmd_schedule *schedule)
{
    if (!schedule)
        return;
    free(schedule->slices);
    free(schedule->holders);
    free(schedule->slots);
    free(schedule);
}

rmd_status rmd_schedule_begin(rmd_schedule *schedule, uint32_t phases, uint32_t first_slice)
{
    rmd_stencil stencil = schedule->stencil;
    if (!rmd_schedule_idle(schedule) || schedule->window < rmd_least_window(stencil, phases) ||
        first_slice >= (stencil.periodic ? stencil.slices : 1))
        return RMD_FAIL(RMD_INVALID, "a pass of %u phases cannot begin at slice %u in a window of %u", phases,
                        first_slice, schedule->window);
    schedule->phases = phases;
    schedule->first_slice = first_slice;
    schedule->arrived = schedule->left = schedule->held = 0;
    memset(schedule->slices, 0, stencil.slices * sizeof(slice_state));
    for (uint32_t i = 0; i < schedule->window; i++)
        schedule->slots[i] = schedule->first_slot + i;
    return RMD_OK;
}

bool rmd_schedule_idle(const rmd_schedule *schedule)
{
    return schedule->left == schedule->stencil.slices;
}

/* Place 0 of a slice's stencil is `order` slices below it. NULL beyond a wall. */
static const slice_state *neighbour(const rmd_schedule *schedule, uint32_t slice, uint32_t place)
{
    int64_t slices = schedule->stencil.slices;
    int64_t other = (int64_t)slice + place - schedule->stencil.order;
    if (other >= 0 && other < slices)
        return &schedule->slices[other];
    return schedule->stencil.periodic ? &schedule->slices[(other % slices + slices) % slices] : NULL;
}

static bool all_have_reached(const rmd_schedule *schedule, uint32_t slice, uint32_t level)
{
    for (uint32_t place = 0; place <= 2 * schedule->stencil.order; place++) {
        const slice_state *other = neighbour(schedule, slice, place);
        if (other && other->level < level)
            return false;
    }
    return true;
}

static uint32_t next_to_arrive(const rmd_schedule *schedule)
{
    return (schedule->first_slice + schedule->arrived) % schedule->stencil.slices;
}

static slice_state *next_to_leave(const rmd_schedule *schedule)
{
    uint32_t rotation = schedule->stencil.periodic ? schedule->phases * schedule->stencil.order : 0;
    return &schedule->slices[(schedule->first_slice + rotation + schedule->left) % schedule->stencil.slices];
}

/* With a slot for every slice none is used twice, and looking for free ones would be wasted. */
static void free_spent_slots(rmd_schedule *schedule)
{
    if (schedule->window == schedule->stencil.slices)
        return;
    uint32_t kept = 0;
    uint32_t held = schedule->held;
    for (uint32_t i = 0; i < held; i++) {
        uint32_t slice = schedule->holders[i];
        const slice_state *state = &schedule->slices[slice];
        if (state->left && all_have_reached(schedule, slice, schedule->phases + 1))
            schedule->slots[--schedule->held] = state->slot;
        else
            schedule->holders[kept++] = slice;
    }
}

uint32_t rmd_schedule_slots_in_use(const rmd_schedule *schedule)
{
    return rmd_schedule_idle(schedule) ? 0 : schedule->held;
}

bool rmd_schedule_expects(const rmd_schedule *schedule, uint32_t *slice)
{
    *slice = next_to_arrive(schedule);
    return schedule->arrived < schedule->stencil.slices && schedule->held < schedule->window;
}

uint32_t rmd_schedule_admit(rmd_schedule *schedule)
{
    uint32_t slice = next_to_arrive(schedule);
    bool own_slots = schedule->window == schedule->stencil.slices;
    uint32_t slot = own_slots ? schedule->first_slot + slice : schedule->slots[schedule->held];
    schedule->slices[slice] = (slice_state){.level = 1, .slot = slot};
    schedule->holders[schedule->held++] = slice;
    schedule->arrived++;
    if (schedule->phases == 0)
        free_spent_slots(schedule);
    return slot;
}

size_t rmd_schedule_take(rmd_schedule *schedule, uint32_t stage, rmd_item *items)
{
    size_t count = 0;
    for (uint32_t i = 0; i < schedule->held; i++) {
        uint32_t slice = schedule->holders[i];
        uint32_t level = schedule->slices[slice].level;
        if (level > schedule->phases || !all_have_reached(schedule, slice, level))
            continue;
        rmd_item *item = &items[count++];
        *item = (rmd_item){.stage = stage, .slice = slice, .phase = level - 1};
        for (uint32_t place = 0; place <= 2 * schedule->stencil.order; place++) {
            const slice_state *other = neighbour(schedule, slice, place);
            item->slots[place] = other ? other->slot : RMD_NO_SLOT;
        }
    }
    for (size_t i = 0; i < count; i++)
        schedule->slices[items[i].slice].level++;
    free_spent_slots(schedule);
    return count;
}

uint32_t rmd_schedule_leaving(const rmd_schedule *schedule)
{
    const slice_state *state = next_to_leave(schedule);
    return !rmd_schedule_idle(schedule) && state->level > schedule->phases ? state->slot : RMD_NO_SLOT;
}

void rmd_schedule_leave(rmd_schedule *schedule)
{
    next_to_leave(schedule)->left = true;
    schedule->left++;
    free_spent_slots(schedule);
}
