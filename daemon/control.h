/* What the main loop and the run tell each other. Any thread may call these functions, and none waits long.
 */
#ifndef RMD_CONTROL_H
#define RMD_CONTROL_H

#include "transport/transport.h"

#include <pthread.h>

/* Rank 0 alone knows it. */
typedef struct {
    bool running; /* in the time loop */
    int64_t first_step, start_step, step, steps;
    uint64_t atoms;
    double started, reached; /* when the time loop began, and when it reached `step` */
} rmd_progress;

typedef struct {
    pthread_mutex_t lock;
    void (*wake)(void *context);
    void *context;
    rmd_progress progress;
    bool stop;
    rmd_transport *transport; /* while requests can be sent to rank 0 */
} rmd_control;

/* `wake` is called, on any thread, when the time loop begins or ends. */
void rmd_control_init(rmd_control *control, void (*wake)(void *context), void *context);

/* Asks the whole ring to stop at the end of its lap. */
void rmd_control_stop(rmd_control *control);
bool rmd_control_is_stopping(rmd_control *control);
/* For the ranks after 0: from now on, and until a call with NULL, requests go on to rank 0. */
void rmd_control_forward(rmd_control *control, rmd_transport *transport);

void rmd_control_begin(rmd_control *control, const rmd_progress *progress);
void rmd_control_reach(rmd_control *control, int64_t step);
void rmd_control_end(rmd_control *control);
rmd_progress rmd_control_progress(rmd_control *control);

#endif
