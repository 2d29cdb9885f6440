#ifndef RMD_HEADROOM_H
#define RMD_HEADROOM_H

#include <stdint.h>

/* The memory that this process could still take on the host, within the limits of its control groups and
 * address space. File caches count as free. Any thread. */
uint64_t rmd_free_host_bytes(void);

/* The most that it has held. getrusage would count what its parent held when it forked. */
uint64_t rmd_peak_host_bytes(void);

#endif
