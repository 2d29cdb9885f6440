/* ringmd run: the main thread serves signals and shows progress, while the job has a thread of its own. */
#include "base/inline.h"
#include "base/log.h"
#include "daemon/commands.h"
#include "daemon/instance.h"
#include "daemon/job.h"
#include "daemon/progress.h"

#include <signal.h>
#include <string.h>
#include <uv.h>

enum { TICK_MILLISECONDS = 200 };

static const int STOP_SIGNALS[] = {SIGINT, SIGTERM, SIGUSR1};

typedef struct {
    const rmd_options *options;
    rmd_case c;
    rmd_control control;
    rmd_display display;
    rmd_status status; /* the job's */
    bool interrupted;
    uv_loop_t loop;
    uv_signal_t signals[RMD_COUNT_OF(STOP_SIGNALS)];
    uv_timer_t tick;
    uv_async_t changed, ended;
} service;

static rmd_status check(int error, const char *call)
{
    return error == 0 ? RMD_OK : RMD_FAIL(RMD_MACHINE, "%s failed: %s", call, uv_strerror(error));
}

#define UV(name, ...) check(name(__VA_ARGS__), #name)

static void on_signal(uv_signal_t *handle, int number)
{
    service *self = handle->loop->data;
    if (number == SIGINT && self->interrupted) {
        rmd_log_progress("");
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
    self->interrupted |= number == SIGINT;
    rmd_note("stopping at the end of this lap%s", number == SIGINT ? "; a second Ctrl-C leaves at once" : "");
    rmd_control_stop(&self->control);
}

static void show(service *self)
{
    rmd_progress progress = rmd_control_progress(&self->control);
    rmd_display_update(&self->display, &progress);
}

static void on_tick(uv_timer_t *handle)
{
    show(handle->loop->data);
}

static void on_changed(uv_async_t *handle)
{
    show(handle->loop->data);
}

static void on_ended(uv_async_t *handle)
{
    uv_stop(handle->loop);
}

static void wake(void *context)
{
    uv_async_send(context);
}

static void *run_job(void *argument)
{
    service *self = argument;
    self->status = rmd_job_run(self->options, &self->c, &self->control);
    wake(&self->ended);
    return NULL;
}

/* The job's thread, and all that it or its libraries start, leave the signals to this one. */
static rmd_status start_job(service *self, pthread_t *thread)
{
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < RMD_COUNT_OF(STOP_SIGNALS); i++)
        sigaddset(&blocked, STOP_SIGNALS[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int error = pthread_create(thread, NULL, run_job, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error ? RMD_FAIL(RMD_MACHINE, "cannot start a thread: %s", strerror(error)) : RMD_OK;
}

static rmd_status serve(service *self)
{
    pthread_t job;
    for (size_t i = 0; i < RMD_COUNT_OF(STOP_SIGNALS); i++) {
        RMD_TRY(UV(uv_signal_init, &self->loop, &self->signals[i]));
        RMD_TRY(UV(uv_signal_start, &self->signals[i], on_signal, STOP_SIGNALS[i]));
    }
    RMD_TRY(UV(uv_async_init, &self->loop, &self->changed, on_changed));
    RMD_TRY(UV(uv_async_init, &self->loop, &self->ended, on_ended));
    RMD_TRY(UV(uv_timer_init, &self->loop, &self->tick));
    RMD_TRY(UV(uv_timer_start, &self->tick, on_tick, TICK_MILLISECONDS, TICK_MILLISECONDS));
    rmd_control_init(&self->control, wake, &self->changed);
    RMD_TRY(start_job(self, &job));
    uv_run(&self->loop, UV_RUN_DEFAULT);
    pthread_join(job, NULL);
    rmd_log_progress("");
    return self->status;
}

static void close_handle(uv_handle_t *handle, void *context)
{
    uv_close(handle, NULL);
}

/* Once the handles close, a late signal would end the process with another status than the run's. */
static void block_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

rmd_status rmd_command_run(const rmd_options *options)
{
    service self = {.options = options};
    RMD_TRY(rmd_instance_load_case(options, &self.c));
    rmd_status status = UV(uv_loop_init, &self.loop);
    if (status == RMD_OK) {
        self.loop.data = &self;
        status = serve(&self);
        block_signals();
        uv_walk(&self.loop, close_handle, NULL);
        uv_run(&self.loop, UV_RUN_DEFAULT);
        uv_loop_close(&self.loop);
    }
    rmd_case_free(&self.c);
    return status;
}
