/* The commands of the control socket. Main thread only. */
#ifndef RMD_DESK_H
#define RMD_DESK_H

#include "daemon/server.h"
#include "daemon/status.h"

/* The caller sets the first five, and keeps them alive; the rest start zeroed. */
typedef struct {
    rmd_control *control;
    const rmd_vitals *vitals;
    const rmd_rank_facts *identity;
    void (*stop)(void *context);
    void *context;
    rmd_server server;
    uint64_t requests_made;
    unsigned unanswered;
    double shown_at; /* to those that watch */
    rmd_state shown_state;
} rmd_desk;

/* Serves one line of a client. The context is the desk. */
rmd_line_handler rmd_desk_serve;
/* Takes over the listening descriptor. */
rmd_status rmd_desk_open(rmd_desk *desk, uv_loop_t *loop, int descriptor);
/* Passes on the answers that have come, and the news. Call it on every wake, and several times a second. */
void rmd_desk_update(rmd_desk *desk);
/* Tells all that still wait how the run has ended, and hangs up. Accepts a desk that was never opened. */
void rmd_desk_close(rmd_desk *desk, rmd_status ending);

#endif
