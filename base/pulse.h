/* A thread's signs of life, by which another can tell work from waiting, and both from a hang. */
#ifndef RMD_PULSE_H
#define RMD_PULSE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

typedef enum {
    RMD_WAITING, /* for another thread or rank; also before the thread starts, and after it has ended */
    RMD_WORKING, /* it beats now and then, unless it hangs */
    RMD_SYNCING, /* waits for the disk, which may take any time */
    RMD_RESTING, /* waits for something outside the run, which may take any time */
} rmd_pulse_mode;

typedef struct {
    rmd_pulse_mode mode;
    uint64_t beats;
    double busy_seconds; /* working or syncing */
} rmd_pulse_reading;

typedef struct {
    _Atomic uint64_t beats;
    pthread_mutex_t lock; /* guards the rest */
    rmd_pulse_mode mode;
    double since, busy_seconds;
} rmd_pulse;

void rmd_pulse_init(rmd_pulse *pulse);
/* Any thread. */
rmd_pulse_reading rmd_pulse_read(rmd_pulse *pulse);

/* The calling thread is now working, and shows it in `pulse`. In a thread that has none, the functions below
 * show nothing. */
void rmd_pulse_adopt(rmd_pulse *pulse);
void rmd_pulse_beat(void);
/* Counts as a beat. Returns the mode before, for the caller to go back to. */
rmd_pulse_mode rmd_pulse_switch(rmd_pulse_mode mode);
/* pthread_cond_wait, shown as waiting. */
void rmd_pulse_wait(pthread_cond_t *condition, pthread_mutex_t *lock);
/* fsync, shown as syncing. */
int rmd_pulse_fsync(int descriptor);

#endif
