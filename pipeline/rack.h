/* A pool of slots, each with a buffer and with an event that marks the last queued use of that buffer. */
#ifndef RMD_RACK_H
#define RMD_RACK_H

#include "blocks/pool.h"
#include "device/device.h"

typedef struct {
    rmd_buffer buffer;
    rmd_event *event;
    void *label; /* zeroed room for whatever describes the content */
} rmd_rack_slot;

typedef struct {
    rmd_device *device;
    rmd_pool *pool;
    uint32_t count;
    rmd_rack_slot *slots; /* a slot belongs to whoever holds it in the pool */
} rmd_rack;

/* The buffers start empty. rmd_rack_free must follow, even after a failure. */
rmd_status rmd_rack_init(rmd_rack *rack, rmd_device *device, rmd_place place, uint32_t count,
                         size_t label_bytes);
/* Accepts a zeroed rack. */
void rmd_rack_free(rmd_rack *rack);

#endif
