#include "pipeline/rack.h"

#include "base/log.h"

#include <stdlib.h>

rmd_status rmd_rack_init(rmd_rack *rack, rmd_device *device, rmd_place place, uint32_t count,
                         size_t label_bytes)
{
    *rack = (rmd_rack){.device = device};
    if (count == 0)
        return RMD_OK;
    rack->slots = calloc(count, sizeof *rack->slots);
    if (!rack->slots)
        return RMD_NO_MEMORY();
    rack->count = count;
    for (uint32_t i = 0; i < count; i++) {
        rmd_rack_slot *slot = &rack->slots[i];
        slot->buffer.place = place;
        slot->label = calloc(1, label_bytes);
        if (!slot->label)
            return RMD_NO_MEMORY();
        RMD_TRY(rmd_event_create(device, false, &slot->event));
    }
    return rmd_pool_create(count, &rack->pool);
}

void rmd_rack_free(rmd_rack *rack)
{
    for (uint32_t i = 0; i < rack->count; i++) {
        rmd_buffer_free(rack->device, &rack->slots[i].buffer);
        rmd_event_destroy(rack->slots[i].event);
        free(rack->slots[i].label);
    }
    free(rack->slots);
    rmd_pool_destroy(rack->pool);
    *rack = (rmd_rack){0};
}
