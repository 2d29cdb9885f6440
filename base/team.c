#include "base/team.h"

#include "base/inline.h"
#include "base/log.h"
#include "base/pulse.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct rmd_team {
    pthread_mutex_t lock;
    pthread_cond_t called, finished;
    unsigned size, started;
    unsigned wanted;  /* helpers that may still join this loop */
    unsigned joined;  /* helpers that have joined it; also the last member number given out */
    unsigned working; /* helpers that have joined it and not yet left */
    bool closed;
    rmd_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    pthread_t helpers[];
};

unsigned rmd_usable_cores(void)
{
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) != 0) /* more cores than a cpu_set_t holds */
        return (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)CPU_COUNT(&set);
}

static void take_tasks(rmd_team *team, unsigned member)
{
    for (size_t index; (index = atomic_fetch_add(&team->next, 1)) < team->count;) {
        rmd_pulse_beat();
        team->task(team->context, index, member);
    }
}

static void *help(void *argument)
{
    rmd_team *team = argument;
    pthread_mutex_lock(&team->lock);
    while (!team->closed) {
        if (team->wanted == 0) {
            pthread_cond_wait(&team->called, &team->lock);
            continue;
        }
        team->wanted--;
        team->working++;
        unsigned member = ++team->joined;
        pthread_mutex_unlock(&team->lock);
        take_tasks(team, member);
        pthread_mutex_lock(&team->lock);
        if (--team->working == 0)
            pthread_cond_signal(&team->finished);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

rmd_status rmd_team_create(unsigned size, rmd_team **out)
{
    *out = NULL;
    rmd_team *team = calloc(1, sizeof *team + size * sizeof team->helpers[0]);
    if (!team)
        return RMD_NO_MEMORY();
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->called, NULL);
    pthread_cond_init(&team->finished, NULL);
    team->size = size;
    for (; team->started + 1 < size; team->started++) {
        int error = pthread_create(&team->helpers[team->started], NULL, help, team);
        if (error) {
            rmd_team_destroy(team);
            return RMD_FAIL(RMD_MACHINE, "cannot start %u threads: %s", size, strerror(error));
        }
    }
    *out = team;
    return RMD_OK;
}

unsigned rmd_team_size(const rmd_team *team)
{
    return team->size;
}

void rmd_team_run(rmd_team *team, size_t count, rmd_task *task, void *context)
{
    if (count == 0)
        return;
    pthread_mutex_lock(&team->lock);
    team->task = task;
    team->context = context;
    team->count = count;
    atomic_store(&team->next, 0);
    team->joined = 0;
    team->wanted = (unsigned)RMD_MIN(count, team->size) - 1;
    if (team->wanted > 0)
        pthread_cond_broadcast(&team->called);
    pthread_mutex_unlock(&team->lock);

    take_tasks(team, 0);

    /* A helper that has not woken by now would find nothing left, so it is not waited for. */
    pthread_mutex_lock(&team->lock);
    team->wanted = 0;
    while (team->working > 0)
        pthread_cond_wait(&team->finished, &team->lock);
    pthread_mutex_unlock(&team->lock);
}

void rmd_team_destroy(rmd_team *team)
{
    if (!team)
        return;
    pthread_mutex_lock(&team->lock);
    team->closed = true;
    pthread_cond_broadcast(&team->called);
    pthread_mutex_unlock(&team->lock);
    for (unsigned i = 0; i < team->started; i++)
        pthread_join(team->helpers[i], NULL);
    pthread_cond_destroy(&team->finished);
    pthread_cond_destroy(&team->called);
    pthread_mutex_destroy(&team->lock);
    free(team);
}
