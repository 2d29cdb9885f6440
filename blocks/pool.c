#include "blocks/pool.h"

#include "base/log.h"
#include "base/pulse.h"

#include <pthread.h>
#include <stdlib.h>

/* A busy slot is either being filled or being emptied; the two allow different moves. */
typedef enum { FREE, FILLING, READY, EMPTYING, STATES } slot_state;

struct rmd_pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool closed;
    uint32_t count;
    uint32_t in_state[STATES];
    uint32_t oldest; /* where the ring of `queued` entries starts */
    struct {
        slot_state state;
        uint32_t queued;
    } slots[];
};

rmd_status rmd_pool_create(uint32_t count, rmd_pool **out)
{
    rmd_pool *pool = *out = calloc(1, sizeof *pool + count * sizeof pool->slots[0]);
    if (!pool)
        return RMD_NO_MEMORY();
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pool->count = pool->in_state[FREE] = count;
    return RMD_OK;
}

/* Under the lock. */
static rmd_status advance(rmd_pool *pool, uint32_t slot, slot_state from)
{
    static const char *const names[STATES] = {"free", "claimed", "ready", "taken"};
    if (slot >= pool->count || pool->slots[slot].state != from)
        return RMD_FAIL(RMD_INVALID, "slot %u of %u is not %s", slot, pool->count, names[from]);
    slot_state to = (from + 1) % STATES;
    if (to == READY)
        pool->slots[(pool->oldest + pool->in_state[READY]) % pool->count].queued = slot;
    pool->slots[slot].state = to;
    pool->in_state[from]--;
    pool->in_state[to]++;
    rmd_pulse_beat();
    if (to == READY || to == FREE)
        pthread_cond_broadcast(&pool->changed);
    return RMD_OK;
}

/* Under the lock. The pool has a slot in this state. */
static uint32_t pick(rmd_pool *pool, slot_state state)
{
    uint32_t slot = 0;
    if (state == READY) {
        slot = pool->slots[pool->oldest].queued;
        pool->oldest = (pool->oldest + 1) % pool->count;
        return slot;
    }
    while (pool->slots[slot].state != FREE)
        slot++;
    return slot;
}

static rmd_status acquire(rmd_pool *pool, slot_state state, bool wait, uint32_t *slot)
{
    *slot = RMD_NO_SLOT;
    pthread_mutex_lock(&pool->lock);
    while (wait && !pool->closed && pool->in_state[state] == 0)
        rmd_pulse_wait(&pool->changed, &pool->lock);
    rmd_status status = pool->closed ? RMD_CLOSED : RMD_OK;
    if (status == RMD_OK && pool->in_state[state] > 0) {
        *slot = pick(pool, state);
        status = advance(pool, *slot, state);
    }
    pthread_mutex_unlock(&pool->lock);
    return status;
}

static rmd_status give_up(rmd_pool *pool, uint32_t slot, slot_state from)
{
    pthread_mutex_lock(&pool->lock);
    rmd_status status = advance(pool, slot, from);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

rmd_status rmd_pool_claim(rmd_pool *pool, bool wait, uint32_t *slot)
{
    return acquire(pool, FREE, wait, slot);
}

rmd_status rmd_pool_claim_slot(rmd_pool *pool, uint32_t slot)
{
    pthread_mutex_lock(&pool->lock);
    while (!pool->closed && slot < pool->count && pool->slots[slot].state != FREE)
        rmd_pulse_wait(&pool->changed, &pool->lock);
    rmd_status status = pool->closed ? RMD_CLOSED : advance(pool, slot, FREE);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

rmd_status rmd_pool_publish(rmd_pool *pool, uint32_t slot)
{
    return give_up(pool, slot, FILLING);
}

rmd_status rmd_pool_take(rmd_pool *pool, bool wait, uint32_t *slot)
{
    return acquire(pool, READY, wait, slot);
}

rmd_status rmd_pool_release(rmd_pool *pool, uint32_t slot)
{
    return give_up(pool, slot, EMPTYING);
}

rmd_pool_census rmd_pool_count(rmd_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    const uint32_t *in = pool->in_state;
    rmd_pool_census census = {.free = in[FREE], .ready = in[READY], .busy = in[FILLING] + in[EMPTYING]};
    pthread_mutex_unlock(&pool->lock);
    return census;
}

void rmd_pool_close(rmd_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closed = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

void rmd_pool_destroy(rmd_pool *pool)
{
    if (!pool)
        return;
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
