/* The signals that stop a run. Main thread only. */
#ifndef RMD_SIGNALS_H
#define RMD_SIGNALS_H

#include "daemon/loop.h"

#include <pthread.h>

enum { RMD_STOP_SIGNALS = 4 };

typedef struct {
    uv_signal_t handles[RMD_STOP_SIGNALS];
} rmd_signals;

/* SIGINT, SIGTERM, SIGUSR1 and, unless nohup started the process, SIGHUP. The loop's owner closes the
 * handles. */
rmd_status rmd_signals_open(rmd_signals *signals, uv_loop_t *loop, uv_signal_cb on_signal);
/* The new thread, and all that it or its libraries start, leave these signals to this one. */
rmd_status rmd_signals_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);
/* Once the handles close, a late signal would end the process with another status than the run's. */
void rmd_signals_block_all(void);

#endif
