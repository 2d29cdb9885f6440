#include "transport/jobs.h"

#include "base/log.h"
#include "base/pulse.h"
#include "transport/backend.h"

static void open_job(rmd_transport *transport, rmd_job_kind kind, const rmd_transport_job *job)
{
    rmd_job_slot *slot = &transport->jobs.slots[kind];
    unsigned rails = kind == RMD_JOB_PEEK || transport->ranks == 1 ? 1 : transport->rails;
    uint64_t block = slot->job.block + 1;
    slot->job = *job;
    slot->job.block = block;
    slot->unclaimed = slot->unfinished = (1U << rails) - 1;
}

/* Returns the job's size in job->bytes. */
static rmd_status run_job(rmd_transport *transport, rmd_job_kind kind, rmd_transport_job *job)
{
    rmd_job_slot *slot = &transport->jobs.slots[kind];
    pthread_mutex_lock(&transport->lock);
    open_job(transport, kind, job);
    pthread_mutex_unlock(&transport->lock);

    if (transport->ranks == 1)
        rmd_self_start_job(transport);
    else
        transport->backend->start_job(transport);

    pthread_mutex_lock(&transport->lock);
    while (slot->held || (slot->unfinished && rmd_council_status(&transport->council) == RMD_OK))
        rmd_pulse_wait(&transport->changed, &transport->lock);
    rmd_status status = rmd_council_status(&transport->council);
    job->bytes = slot->job.bytes;
    pthread_mutex_unlock(&transport->lock);
    return status;
}

/* Checks that peeks and takes alternate, and gives the size that the last peek found. */
static rmd_status check_turn(rmd_transport *transport, rmd_job_kind kind, size_t *bytes)
{
    pthread_mutex_lock(&transport->lock);
    const rmd_job_slot *slots = transport->jobs.slots;
    bool peeked = slots[RMD_JOB_PEEK].job.block > slots[RMD_JOB_TAKE].job.block;
    *bytes = slots[RMD_JOB_PEEK].job.bytes;
    rmd_status status = rmd_council_status(&transport->council);
    pthread_mutex_unlock(&transport->lock);
    if (status == RMD_OK && peeked != (kind == RMD_JOB_TAKE))
        return RMD_FAIL(RMD_INVALID, "each rmd_transport_peek must be followed by one rmd_transport_take");
    return status;
}

rmd_status rmd_transport_send(rmd_transport *transport, const void *label, const void *payload, size_t bytes)
{
    rmd_transport_job job = {.label = (void *)label, .payload = (void *)payload, .bytes = bytes};
    return run_job(transport, RMD_JOB_SEND, &job);
}

rmd_status rmd_transport_peek(rmd_transport *transport, void *label, size_t *bytes)
{
    rmd_transport_job job = {.label = label};
    RMD_TRY(check_turn(transport, RMD_JOB_PEEK, &job.bytes));
    RMD_TRY(run_job(transport, RMD_JOB_PEEK, &job));
    *bytes = job.bytes;
    return RMD_OK;
}

rmd_status rmd_transport_take(rmd_transport *transport, void *payload)
{
    rmd_transport_job job = {.payload = payload};
    RMD_TRY(check_turn(transport, RMD_JOB_TAKE, &job.bytes));
    return run_job(transport, RMD_JOB_TAKE, &job);
}

uint64_t rmd_transport_rail_bytes(rmd_transport *transport, unsigned rail)
{
    pthread_mutex_lock(&transport->lock);
    uint64_t bytes = rail < transport->rails ? transport->jobs.sent_bytes[rail] : 0;
    pthread_mutex_unlock(&transport->lock);
    return bytes;
}

bool rmd_job_claim(rmd_transport *transport, rmd_job_kind kind, unsigned rail, rmd_transport_job *job)
{
    rmd_job_slot *slot = &transport->jobs.slots[kind];
    unsigned bit = 1U << rail;
    pthread_mutex_lock(&transport->lock);
    bool claimed = (slot->unclaimed & bit) && rmd_council_status(&transport->council) == RMD_OK;
    if (claimed) {
        slot->unclaimed &= ~bit;
        slot->held |= bit;
        *job = slot->job;
    }
    pthread_mutex_unlock(&transport->lock);
    return claimed;
}

void rmd_job_complete(rmd_transport *transport, rmd_job_kind kind, unsigned rail, size_t bytes)
{
    rmd_job_slot *slot = &transport->jobs.slots[kind];
    pthread_mutex_lock(&transport->lock);
    if (kind == RMD_JOB_SEND)
        transport->jobs.sent_bytes[rail] += bytes;
    if (kind == RMD_JOB_PEEK)
        slot->job.bytes = bytes;
    slot->held &= ~(1U << rail);
    slot->unfinished &= ~(1U << rail);
    if (!slot->held)
        pthread_cond_broadcast(&transport->changed);
    pthread_mutex_unlock(&transport->lock);
}

void rmd_jobs_abandon(rmd_transport *transport, unsigned rail)
{
    pthread_mutex_lock(&transport->lock);
    for (unsigned kind = 0; kind < RMD_JOB_KINDS; kind++)
        transport->jobs.slots[kind].held &= ~(1U << rail);
    pthread_cond_broadcast(&transport->changed);
    pthread_mutex_unlock(&transport->lock);
}
