#include "pipeline/gauges.h"

void rmd_gauges_init(rmd_gauges *gauges)
{
    *gauges = (rmd_gauges){.lock = PTHREAD_MUTEX_INITIALIZER};
    for (int role = 0; role < RMD_THREADS; role++)
        rmd_pulse_init(&gauges->pulses[role]);
}

void rmd_gauges_show(rmd_gauges *gauges, rmd_shown_slots slots)
{
    pthread_mutex_lock(&gauges->lock);
    gauges->shown = slots;
    gauges->working_busy = 0;
    pthread_mutex_unlock(&gauges->lock);
}

void rmd_gauges_count(rmd_gauges *gauges, rmd_pool_census census[RMD_SLOT_KINDS])
{
    pthread_mutex_lock(&gauges->lock);
    for (int kind = 0; kind < RMD_SLOT_KINDS; kind++) {
        rmd_pool *pool = gauges->shown.pools[kind];
        census[kind] = pool ? rmd_pool_count(pool) : (rmd_pool_census){0};
    }
    uint32_t busy = gauges->working_busy;
    census[RMD_SLOTS_WORKING] = (rmd_pool_census){.free = gauges->shown.working_slots - busy, .busy = busy};
    pthread_mutex_unlock(&gauges->lock);
}
