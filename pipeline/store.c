/* The store thread of rank 0, where laps end and begin. The store has a slot for every slice, so the thread
 * can always receive; the ring's freedom from deadlock rests on that. */
#include "base/checksum.h"
#include "base/clock.h"
#include "pipeline/internal.h"

static rmd_status fill(rmd_pipeline *pipeline)
{
    const rmd_pipeline_config *config = &pipeline->config;
    rmd_rack *store = &pipeline->store;
    for (uint32_t slice = 0; slice < config->stencil.slices; slice++) {
        rmd_buffer *buffer = &store->slots[slice].buffer;
        RMD_TRY(rmd_pool_claim_slot(store->pool, slice));
        RMD_TRY(rmd_buffer_reserve(config->device, buffer, rmd_payload_bytes(config->slice_atoms[slice])));
        RMD_TRY(rmd_pipeline_make(pipeline, slice, buffer, rmd_label_of(store, slice)));
    }
    return RMD_OK;
}

/* Leaves the block in its slice's slot, claimed. */
static rmd_status receive(rmd_pipeline *pipeline, uint32_t *slice)
{
    rmd_rack *store = &pipeline->store;
    rmd_label label;
    RMD_TRY(rmd_pipeline_peek(pipeline, &label));
    *slice = label.header.slice;
    rmd_buffer *buffer = &store->slots[*slice].buffer;
    if (!rmd_pipeline_fills_own_store(pipeline)) {
        RMD_TRY(rmd_pool_claim_slot(store->pool, *slice));
        RMD_TRY(rmd_buffer_reserve(pipeline->config.device, buffer, rmd_payload_bytes(label.header.count)));
    }
    *rmd_label_of(store, *slice) = label;
    return rmd_transport_take(pipeline->config.transport, buffer->data);
}

static rmd_status save(rmd_pipeline *pipeline, uint32_t slice, bool fresh)
{
    const rmd_client *client = &pipeline->config.client;
    double start = rmd_now();
    rmd_block_header *header = &rmd_label_of(&pipeline->store, slice)->header;
    const void *payload = pipeline->store.slots[slice].buffer.data;
    uint64_t checksum = rmd_checksum(payload, rmd_payload_bytes(header->count));
    if (fresh)
        rmd_block_seal(header, checksum);
    RMD_TRY(rmd_pipeline_check_payload(header, checksum));
    RMD_TRY(client->save(client->context, header, payload));
    pipeline->store_save_seconds += rmd_now() - start;
    return RMD_OK;
}

typedef struct {
    rmd_lap lap;
    bool fresh;     /* the blocks are those of the start, and have been nowhere */
    bool home;      /* they are all in the store */
    uint32_t first; /* the slice that came first */
} circuit;

/* Takes in the blocks of one lap, unless they are home, and sets each off again as soon as it is here. */
static rmd_status turn(rmd_pipeline *pipeline, circuit *self)
{
    const rmd_client *client = &pipeline->config.client;
    uint32_t slices = pipeline->config.stencil.slices;
    rmd_lap *lap = &self->lap;
    for (uint32_t arrived = 0; arrived < slices; arrived++) {
        uint32_t slice = (self->first + arrived) % slices;
        if (!self->home)
            RMD_TRY(receive(pipeline, &slice));
        rmd_label *label = rmd_label_of(&pipeline->store, slice);
        if (arrived == 0) {
            self->first = slice;
            RMD_TRY(client->plan(client->context, label->header.step,
                                 label->itinerary.close == RMD_CLOSED_LAP, lap));
        }
        if (lap->save && !lap->end)
            RMD_TRY(save(pipeline, slice, self->fresh));
        if (lap->end || lap->hold)
            continue;
        label->itinerary = lap->itinerary;
        RMD_TRY(rmd_pool_publish(pipeline->store.pool, slice));
    }
    self->home = lap->end || lap->hold;
    self->fresh &= self->home;
    return RMD_OK;
}

rmd_status rmd_run_store(rmd_pipeline *pipeline)
{
    uint32_t slices = pipeline->config.stencil.slices;
    RMD_TRY(fill(pipeline));
    double start = rmd_now();
    circuit self = {.fresh = true, .home = true};
    while (!self.lap.end)
        RMD_TRY(turn(pipeline, &self));
    pipeline->loop_seconds = rmd_now() - start;
    for (uint32_t slice = 0; self.lap.save && slice < slices; slice++)
        RMD_TRY(save(pipeline, slice, self.fresh));
    RMD_TRY(rmd_pool_claim_slot(pipeline->store.pool, slices));
    rmd_label_of(&pipeline->store, slices)->end = true;
    return rmd_pool_publish(pipeline->store.pool, slices);
}
