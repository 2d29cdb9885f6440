/* The calls that move a block, as jobs for a back end. Each rail claims a job, does its part and releases it.
 * A call returns only when no rail holds its job, so nothing touches its buffers afterwards. */
#ifndef RMD_JOBS_H
#define RMD_JOBS_H

#include "transport/transport.h"

typedef enum { RMD_JOB_SEND, RMD_JOB_PEEK, RMD_JOB_TAKE, RMD_JOB_KINDS } rmd_job_kind;

typedef struct {
    uint64_t block; /* counts the jobs of a kind, from 1 */
    void *label;    /* read by a send, filled by a peek */
    void *payload;  /* read by a send, filled by a take */
    size_t bytes;   /* of the payload; a peek finds it out */
} rmd_transport_job;

typedef struct {
    rmd_transport_job job;
    unsigned unclaimed, held, unfinished; /* sets of rails, a bit each */
} rmd_job_slot;

typedef struct {
    rmd_job_slot slots[RMD_JOB_KINDS];
    uint64_t sent_bytes[RMD_MAX_RAILS];
} rmd_jobs;

/* Any thread, without the lock. False if there is no new job for this rail. Only rail 0 gets peeks. */
bool rmd_job_claim(rmd_transport *transport, rmd_job_kind kind, unsigned rail, rmd_transport_job *job);
/* Releases a job whose part is done. `bytes` is what the rail moved; for a peek, the size of the payload. */
void rmd_job_complete(rmd_transport *transport, rmd_job_kind kind, unsigned rail, size_t bytes);
/* Releases whatever the rail holds, once the ring has ended and the library has let go of the buffers. */
void rmd_jobs_abandon(rmd_transport *transport, unsigned rail);

#endif
