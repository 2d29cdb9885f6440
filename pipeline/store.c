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

/* Takes in the blocks of one lap, the `fresh` ones of the start or those that have been round the ring, and
 * sets each off again as soon as it is here. */
static rmd_status turn(rmd_pipeline *pipeline, bool fresh, rmd_lap *lap)
{
    const rmd_client *client = &pipeline->config.client;
    for (uint32_t arrived = 0; arrived < pipeline->config.stencil.slices; arrived++) {
        uint32_t slice = arrived;
        if (!fresh)
            RMD_TRY(receive(pipeline, &slice));
        rmd_label *label = rmd_label_of(&pipeline->store, slice);
        if (arrived == 0)
            RMD_TRY(client->plan(client->context, label->header.step,
                                 label->itinerary.close == RMD_CLOSED_LAP, lap));
        if (lap->end)
            continue;
        if (lap->save)
            RMD_TRY(save(pipeline, slice, fresh));
        label->itinerary = lap->itinerary;
        RMD_TRY(rmd_pool_publish(pipeline->store.pool, slice));
    }
    return RMD_OK;
}

rmd_status rmd_run_store(rmd_pipeline *pipeline)
{
    uint32_t slices = pipeline->config.stencil.slices;
    RMD_TRY(fill(pipeline));
    double start = rmd_now();
    rmd_lap lap = {0};
    uint64_t laps = 0;
    while (!lap.end)
        RMD_TRY(turn(pipeline, laps++ == 0, &lap));
    pipeline->loop_seconds = rmd_now() - start;
    for (uint32_t slice = 0; lap.save && slice < slices; slice++)
        RMD_TRY(save(pipeline, slice, laps == 1));
    RMD_TRY(rmd_pool_claim_slot(pipeline->store.pool, slices));
    rmd_label_of(&pipeline->store, slices)->end = true;
    return rmd_pool_publish(pipeline->store.pool, slices);
}
