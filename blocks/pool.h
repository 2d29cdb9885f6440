/* Hands slot numbers from producers to consumers. A slot goes round:
 *
 *     free -claim-> busy -publish-> ready -take-> busy -release-> free
 *
 * Any other move is refused with RMD_INVALID. Any thread may call any function but destroy. Once the pool is
 * closed, claim and take return RMD_CLOSED; that is how failure and shutdown reach sleeping threads. */
#ifndef RMD_POOL_H
#define RMD_POOL_H

#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>

#define RMD_NO_SLOT UINT32_MAX

typedef struct rmd_pool rmd_pool;

typedef struct {
    uint32_t free, ready, busy;
} rmd_pool_census;

/* Slots 0 to count - 1, all free. On RMD_OK the caller owns *out. */
rmd_status rmd_pool_create(uint32_t count, rmd_pool **out);
/* Any free slot. If there is none it sleeps or, without `wait`, gives RMD_NO_SLOT. */
rmd_status rmd_pool_claim(rmd_pool *pool, bool wait, uint32_t *slot);
/* Sleeps until this very slot is free. */
rmd_status rmd_pool_claim_slot(rmd_pool *pool, uint32_t slot);
rmd_status rmd_pool_publish(rmd_pool *pool, uint32_t slot);
/* The slot that has been ready longest. If there is none it sleeps or, without `wait`, gives RMD_NO_SLOT. */
rmd_status rmd_pool_take(rmd_pool *pool, bool wait, uint32_t *slot);
rmd_status rmd_pool_release(rmd_pool *pool, uint32_t slot);
rmd_pool_census rmd_pool_count(rmd_pool *pool);
/* Wakes all sleepers. Accepts NULL. */
void rmd_pool_close(rmd_pool *pool);
/* The owner only, after joining every user. Accepts NULL. */
void rmd_pool_destroy(rmd_pool *pool);

#endif
