/* Everything that ranks tell each other apart from blocks: notes, memos, gathers, heartbeats, failures
 * and the end.
 *
 * Mail runs between rank 0 and each other rank, in order. A rank that fails tells rank 0, and rank 0 rules,
 * once, how the ring ends. A back end only carries the mail. Unless they say otherwise, these functions take
 * the transport's lock, and any thread may call them. */
#ifndef RMD_COUNCIL_H
#define RMD_COUNCIL_H

#include "base/log.h"
#include "transport/mail.h"
#include "transport/transport.h"

typedef struct {
    double heard_at;
    bool done;
} rmd_member;

typedef struct {
    rmd_status verdict; /* this rank's own view until `ruled` */
    bool ruled;
    rmd_mailbox outbox, notes, shares, memos;
    void (*memo_bell)(void *context);
    void *memo_context;
    rmd_member *members; /* by rank */
    unsigned done_count;
    double beat;     /* seconds between heartbeats; fixed */
    double patience; /* seconds of silence after which a rank is lost; fixed */
    double ticked_at, beat_at;
} rmd_council;

rmd_status rmd_council_init(rmd_council *council, unsigned ranks, double timeout);
void rmd_council_free(rmd_council *council);

/* Under the lock. What a call returns: RMD_OK while the ring runs, and RMD_CLOSED after a good end. */
rmd_status rmd_council_status(const rmd_council *council);
/* Whether this rank has neither failed nor heard the ruling. */
bool rmd_council_running(rmd_transport *transport);
/* Whether the verdict is final. `verdict` may be NULL. */
bool rmd_council_ruled(rmd_transport *transport, rmd_status *verdict);
/* Fails a ring that is still running, and waits a moment for the ruling. The verdict is then final. */
void rmd_council_leave(rmd_transport *transport);
/* No more mail will be carried, so this rank's verdict is final. For a ring that has ended. */
void rmd_council_adjourn(rmd_transport *transport);

/* The next mail to send, which the caller frees, or NULL. */
rmd_mail *rmd_council_next_mail(rmd_transport *transport);
/* Takes over mail that has arrived, and checks it. */
void rmd_council_hear(rmd_transport *transport, rmd_mail *mail);
/* To be called at least twice a beat once the ring has formed: sends heartbeats and notices silence. */
void rmd_council_tick(rmd_transport *transport);
/* Mail no longer passes between this rank and `peer`. `how` continues "rank N ". */
void rmd_council_lose(rmd_transport *transport, unsigned peer, const char *how);
/* Logs the cause and fails the ring, unless it has ended already. */
void rmd_council_fail(rmd_transport *transport, rmd_status status, const char *format, ...) RMD_PRINTF(3);

#endif
