/* What the back ends' threads are made of. */
#ifndef RMD_TRANSPORT_THREAD_H
#define RMD_TRANSPORT_THREAD_H

#include "base/status.h"

#include <pthread.h>
#include <semaphore.h>
#include <time.h>

struct timespec rmd_timespec(double seconds);

/* Starts a thread that takes no signal but its own faults, and neither do the threads that a library starts
 * from it. So a write to a closed socket fails there with EPIPE, and kills nothing. */
rmd_status rmd_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
/* Waits on through signals. */
void rmd_semaphore_await(sem_t *semaphore);

/* A bell is a descriptor that any thread can ring, and that one thread sleeps on. The owner closes it. */
rmd_status rmd_bell_create(int *bell);
void rmd_bell_ring(int bell);
void rmd_bell_silence(int bell);
/* Sleeps until the bell rings, `other` can be read, or the time is up. `other` may be -1. */
void rmd_bell_await(int bell, int other, double seconds);

#endif
