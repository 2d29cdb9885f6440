/* Shows how far a run is: a bar on a terminal, and elsewhere a plain line now and then. Main thread only. */
#ifndef RMD_PROGRESS_H
#define RMD_PROGRESS_H

#include "daemon/control.h"

/* Starts zeroed. */
typedef struct {
    double next_line; /* seconds into the time loop */
} rmd_display;

/* Call it several times a second. */
void rmd_display_update(rmd_display *display, const rmd_progress *progress);

#endif
