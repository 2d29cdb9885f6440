/* One rank of a UCX ring of two. Rank 0 sends blocks to rank 1, and prints the rate and each rail's share. */
#include "base/clock.h"
#include "base/log.h"
#include "transport/ucx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 32 << 20, BLOCKS = 12, TIMEOUT_SECONDS = 10 };
enum { ARG_RANK = 1, ARG_KEY_FILE, ARG_NODES, ARG_RAILS = ARG_NODES + 2 };

/* Ends on both ranks once the last block has been taken. */
static rmd_status move_blocks(rmd_transport *ring, void *payload, unsigned count)
{
    char label[RMD_LABEL_BYTES] = {0}, nothing = 0;
    for (unsigned i = 0; i < count; i++) {
        if (rmd_transport_rank(ring) == 0) {
            RMD_TRY(rmd_transport_send(ring, label, payload, BLOCK_BYTES));
            continue;
        }
        size_t bytes;
        RMD_TRY(rmd_transport_peek(ring, label, &bytes));
        if (bytes != BLOCK_BYTES)
            return RMD_FAIL(RMD_INVALID, "a block has %zu bytes", bytes);
        RMD_TRY(rmd_transport_take(ring, payload));
    }
    return rmd_transport_gather(ring, &nothing, 0, &nothing);
}

static rmd_status measure(rmd_transport *ring, void *payload)
{
    memset(payload, 1, BLOCK_BYTES);
    RMD_TRY(move_blocks(ring, payload, 1)); /* warms the buffers and the connections up */
    double start = rmd_now();
    RMD_TRY(move_blocks(ring, payload, BLOCKS));
    double seconds = rmd_now() - start;
    if (rmd_transport_rank(ring) != 0)
        return RMD_OK;
    printf("%.1f MB/s, by rail:", 1e-6 * BLOCK_BYTES * BLOCKS / seconds);
    for (unsigned rail = 0; rail < rmd_transport_rails(ring); rail++)
        printf(" %.0f %%", 100 * (double)rmd_transport_rail_bytes(ring, rail) / BLOCK_BYTES / (BLOCKS + 1));
    printf("\n");
    return RMD_OK;
}

int main(int argc, char **argv)
{
    if (argc <= ARG_RAILS) {
        fprintf(stderr, "usage: rails RANK KEY_FILE HOST:PORT HOST:PORT DEVICE...\n");
        return 2;
    }
    const rmd_ring_options options = {
        .timeout = TIMEOUT_SECONDS,
        .nodes = (const char *const *)argv + ARG_NODES,
        .node_count = 2,
        .rank = (int)strtol(argv[ARG_RANK], NULL, 10),
        .rails = (const char *const *)argv + ARG_RAILS,
        .rail_count = (unsigned)(argc - ARG_RAILS),
        .key_file = argv[ARG_KEY_FILE],
    };
    rmd_transport *ring;
    if (rmd_transport_open_ucx(&options, &ring) != RMD_OK)
        return 1;
    void *payload = malloc(BLOCK_BYTES);
    rmd_status status = payload ? measure(ring, payload) : RMD_NO_MEMORY();
    if (status != RMD_OK)
        rmd_transport_abort(ring, status, "the benchmark failed");
    status = rmd_transport_finish(ring);
    rmd_transport_destroy(ring);
    free(payload);
    return status == RMD_OK ? 0 : 1;
}
