/* The arguments of the kernels in device/transfer.cu. */
#ifndef RMD_TRANSFER_H
#define RMD_TRANSFER_H

#include "device/device.h"

enum {
    RMD_TRANSFER_THREADS = 256,
    RMD_TRANSFER_BLOCK_BYTES = 32768, /* what one block of threads is meant to handle */
    RMD_COPIES_PER_LAUNCH = 160,      /* a kernel's arguments must fit in 4 KiB */
};

typedef struct {
    rmd_copy copies[RMD_COPIES_PER_LAUNCH];
} rmd_copy_batch;

typedef struct {
    const uint64_t *words;
    size_t count;
    unsigned long long *sum; /* starts at 0 */
} rmd_checksum_task;

#endif
