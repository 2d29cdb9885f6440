#include "daemon/control.h"

#include "base/clock.h"
#include "daemon/notes.h"

void rmd_control_init(rmd_control *control, void (*wake)(void *context), void *context)
{
    *control = (rmd_control){.lock = PTHREAD_MUTEX_INITIALIZER, .wake = wake, .context = context};
}

/* Under the lock. If the ring has failed, the run ends anyway. */
static void send_requests(const rmd_control *control)
{
    rmd_note_head head = {.kind = RMD_NOTE_STOP};
    if (control->transport && control->stop)
        rmd_transport_post(control->transport, &head, sizeof head);
}

void rmd_control_stop(rmd_control *control)
{
    pthread_mutex_lock(&control->lock);
    control->stop = true;
    send_requests(control);
    pthread_mutex_unlock(&control->lock);
}

bool rmd_control_is_stopping(rmd_control *control)
{
    pthread_mutex_lock(&control->lock);
    bool stop = control->stop;
    pthread_mutex_unlock(&control->lock);
    return stop;
}

void rmd_control_forward(rmd_control *control, rmd_transport *transport)
{
    pthread_mutex_lock(&control->lock);
    control->transport = transport;
    send_requests(control);
    pthread_mutex_unlock(&control->lock);
}

void rmd_control_begin(rmd_control *control, const rmd_progress *progress)
{
    pthread_mutex_lock(&control->lock);
    control->progress = *progress;
    control->progress.running = true;
    control->progress.started = control->progress.reached = rmd_now();
    pthread_mutex_unlock(&control->lock);
    control->wake(control->context);
}

void rmd_control_end(rmd_control *control)
{
    pthread_mutex_lock(&control->lock);
    control->progress.running = false;
    pthread_mutex_unlock(&control->lock);
    control->wake(control->context);
}

void rmd_control_reach(rmd_control *control, int64_t step)
{
    pthread_mutex_lock(&control->lock);
    control->progress.step = step;
    control->progress.reached = rmd_now();
    pthread_mutex_unlock(&control->lock);
}

rmd_progress rmd_control_progress(rmd_control *control)
{
    pthread_mutex_lock(&control->lock);
    rmd_progress progress = control->progress;
    pthread_mutex_unlock(&control->lock);
    return progress;
}
