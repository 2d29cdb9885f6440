/* Where the ranks of a UCX ring meet: each calls rank 0, and these links then carry the council's mail.
 * Every rank listens on its own port, which keeps a second process from taking its place; only rank 0 lets
 * anyone in. Until the ring has formed, ranks may come and go. */
#ifndef RMD_MEETING_H
#define RMD_MEETING_H

#include "transport/backend.h"
#include "transport/key.h"
#include "transport/nodes.h"

typedef struct rmd_meeting rmd_meeting;

/* Takes this rank's port. The caller owns *out, unless that is NULL, even after a failure. */
rmd_status rmd_meeting_create(rmd_transport *transport, const rmd_seat *place, const rmd_secret *key,
                              rmd_meeting **out);
/* Starts the thread, and waits up to `timeout` for all ranks. */
rmd_status rmd_meeting_form(rmd_meeting *meeting, double timeout);
/* Any thread: there is mail to send, or a verdict. */
void rmd_meeting_wake(rmd_meeting *meeting);
/* Once the verdict is final and no thread can wake it. Waits for the last mail to leave. Accepts NULL. */
void rmd_meeting_destroy(rmd_meeting *meeting);

#endif
