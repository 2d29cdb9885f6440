#include "base/pulse.h"

#include "base/clock.h"

#include <unistd.h>

static _Thread_local rmd_pulse *own;

void rmd_pulse_init(rmd_pulse *pulse)
{
    *pulse = (rmd_pulse){.lock = PTHREAD_MUTEX_INITIALIZER};
}

/* Under the lock. */
static void count_time(rmd_pulse *pulse)
{
    double now = rmd_now();
    if (pulse->mode == RMD_WORKING || pulse->mode == RMD_SYNCING)
        pulse->busy_seconds += now - pulse->since;
    pulse->since = now;
}

rmd_pulse_reading rmd_pulse_read(rmd_pulse *pulse)
{
    pthread_mutex_lock(&pulse->lock);
    count_time(pulse);
    rmd_pulse_reading reading = {pulse->mode, pulse->beats, pulse->busy_seconds};
    pthread_mutex_unlock(&pulse->lock);
    return reading;
}

void rmd_pulse_adopt(rmd_pulse *pulse)
{
    own = pulse;
    rmd_pulse_switch(RMD_WORKING);
}

void rmd_pulse_beat(void)
{
    if (own)
        atomic_fetch_add_explicit(&own->beats, 1, memory_order_relaxed);
}

rmd_pulse_mode rmd_pulse_switch(rmd_pulse_mode mode)
{
    if (!own)
        return mode;
    pthread_mutex_lock(&own->lock);
    rmd_pulse_mode before = own->mode;
    count_time(own);
    own->mode = mode;
    rmd_pulse_beat();
    pthread_mutex_unlock(&own->lock);
    return before;
}

void rmd_pulse_wait(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    rmd_pulse_mode before = rmd_pulse_switch(RMD_WAITING);
    pthread_cond_wait(condition, lock);
    rmd_pulse_switch(before);
}

int rmd_pulse_fsync(int descriptor)
{
    rmd_pulse_mode before = rmd_pulse_switch(RMD_SYNCING);
    int result = fsync(descriptor);
    rmd_pulse_switch(before);
    return result;
}
