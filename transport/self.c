/* A ring of one: the sending thread hands each block to the receiving thread. */
#include "transport/backend.h"

#include <string.h>

static void show_label(rmd_transport *transport)
{
    const rmd_job_slot *send = &transport->jobs.slots[RMD_JOB_SEND];
    rmd_job_slot *peek = &transport->jobs.slots[RMD_JOB_PEEK];
    pthread_mutex_lock(&transport->lock);
    if (send->unclaimed && peek->unclaimed && rmd_council_status(&transport->council) == RMD_OK) {
        memcpy(peek->job.label, send->job.label, RMD_LABEL_BYTES);
        peek->job.bytes = send->job.bytes;
        peek->unclaimed = peek->unfinished = 0;
        pthread_cond_broadcast(&transport->changed);
    }
    pthread_mutex_unlock(&transport->lock);
}

static void hand_over_payload(rmd_transport *transport)
{
    rmd_transport_job take, send;
    if (!rmd_job_claim(transport, RMD_JOB_TAKE, 0, &take))
        return;
    /* A take follows a peek, so its send is waiting, unless the ring has just failed. */
    if (rmd_job_claim(transport, RMD_JOB_SEND, 0, &send)) {
        if (send.bytes > 0 && take.payload != send.payload)
            memcpy(take.payload, send.payload, send.bytes);
        rmd_job_complete(transport, RMD_JOB_SEND, 0, send.bytes);
    }
    rmd_job_complete(transport, RMD_JOB_TAKE, 0, take.bytes);
}

void rmd_self_start_job(rmd_transport *transport)
{
    show_label(transport);
    hand_over_payload(transport);
}

rmd_status rmd_transport_open_self(rmd_transport **out)
{
    static const rmd_transport_backend self = {.name = "self", .start_job = rmd_self_start_job};
    return rmd_transport_create(&self, 0, 1, 0, out);
}
