#include "daemon/roll.h"

#include "base/clock.h"
#include "base/log.h"

#include <math.h>
#include <stdlib.h>

/* Ranks report every second. */
static const double SILENT_SECONDS = 3;
/* Where no thread is this busy, blocks spend their time between the ranks. */
static const double TELLING_SHARE = 0.5;

struct rmd_roll_entry {
    rmd_vitals vitals;
    double heard_at;
};

rmd_status rmd_roll_init(rmd_roll *roll, unsigned ranks)
{
    roll->entries = calloc(ranks, sizeof *roll->entries);
    if (!roll->entries)
        return RMD_NO_MEMORY();
    for (roll->ranks = 0; roll->ranks < ranks; roll->ranks++)
        roll->entries[roll->ranks].heard_at = rmd_now();
    return RMD_OK;
}

void rmd_roll_enter(rmd_roll *roll, unsigned rank, const rmd_vitals *vitals)
{
    if (rank < roll->ranks)
        roll->entries[rank] = (struct rmd_roll_entry){*vitals, rmd_now()};
}

static bool is_silent(const rmd_roll *roll, unsigned rank)
{
    return rmd_now() - roll->entries[rank].heard_at > SILENT_SECONDS;
}

rmd_hindrance rmd_roll_hindrance(const rmd_roll *roll)
{
    rmd_hindrance found = {RMD_HELD_BY_THREAD, 0, RMD_THREAD_WORKER};
    double most = 0;
    for (unsigned rank = 0; rank < roll->ranks; rank++) {
        const rmd_vitals *vitals = &roll->entries[rank].vitals;
        rmd_thread_role busiest = rmd_vitals_busiest(vitals);
        if (is_silent(roll, rank))
            return (rmd_hindrance){.cause = RMD_HELD_BY_SILENCE, .rank = rank};
        if (vitals->busy[busiest] > most) {
            most = vitals->busy[busiest];
            found = (rmd_hindrance){RMD_HELD_BY_THREAD, rank, busiest};
        }
    }
    return roll->ranks > 1 && most < TELLING_SHARE ? (rmd_hindrance){.cause = RMD_HELD_BY_LINKS} : found;
}

double rmd_roll_idle_seconds(const rmd_roll *roll)
{
    double seconds = roll->ranks > 0 ? INFINITY : 0;
    for (unsigned rank = 0; rank < roll->ranks; rank++)
        seconds = fmin(seconds, is_silent(roll, rank) ? 0 : roll->entries[rank].vitals.idle_seconds);
    return seconds;
}

void rmd_roll_free(rmd_roll *roll)
{
    free(roll->entries);
}
