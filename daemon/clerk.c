#include "daemon/clerk.h"

#include "base/log.h"
#include "daemon/health.h"

#include <stdlib.h>

struct rmd_clerk {
    rmd_ledger *ledger;
    rmd_control *control;
    rmd_inbox inbox;
    rmd_warned warned;
    pthread_mutex_t lock; /* for changing the rest, and for other threads to read it */
    pthread_cond_t changed;
    int64_t step; /* of the next pass */
    uint64_t glances;
    rmd_digest *closing;
    bool interrupted;
};

rmd_status rmd_clerk_create(rmd_ledger *ledger, rmd_control *control, rmd_clerk **out)
{
    rmd_clerk *clerk = *out = malloc(sizeof *clerk);
    if (!clerk)
        return RMD_NO_MEMORY();
    *clerk = (rmd_clerk){.ledger = ledger, .control = control, .step = ledger->outline->step};
    pthread_mutex_init(&clerk->lock, NULL);
    pthread_cond_init(&clerk->changed, NULL);
    return RMD_OK;
}

static bool closes(const rmd_pass *pass)
{
    return pass->steps == 0 && !rmd_is_glance(pass);
}

/* The steps before a blow-up are entered all the same. */
static rmd_status examine(rmd_clerk *clerk, const rmd_digest *digest, size_t bytes)
{
    const rmd_model *model = &clerk->ledger->outline->model;
    uint64_t before = clerk->ledger->atoms;
    if (digest->trusted_until > rmd_pass_end(&digest->pass) || bytes != rmd_digest_bytes(digest, model))
        return RMD_FAIL(RMD_MACHINE, "a rank's report arrived damaged");
    if (!digest->health.fault)
        RMD_TRY(rmd_health_check_count(&digest->health, clerk->step, before, digest->atoms));
    if (!digest->health.fault)
        rmd_health_warn(model, &digest->health, &digest->pass, digest->atoms, &clerk->warned);
    if (!closes(&digest->pass))
        RMD_TRY(rmd_ledger_enter(clerk->ledger, digest));
    return rmd_health_check(model, &digest->health);
}

static rmd_status take_in_turn(rmd_clerk *clerk)
{
    size_t bytes = 0;
    for (rmd_digest *digest; (digest = rmd_inbox_take(&clerk->inbox, clerk->step, &bytes));) {
        rmd_status status = examine(clerk, digest, bytes);
        uint32_t steps = digest->pass.steps;
        bool glance = rmd_is_glance(&digest->pass);
        if (status != RMD_OK || !closes(&digest->pass)) {
            free(digest);
            digest = NULL;
        }
        RMD_TRY(status);
        if (!glance)
            rmd_control_reach(clerk->control, clerk->step + steps, clerk->ledger->atoms,
                              &clerk->ledger->thermo.csv);
        pthread_mutex_lock(&clerk->lock);
        clerk->step += steps;
        clerk->glances += glance;
        clerk->closing = digest;
        pthread_cond_broadcast(&clerk->changed);
        pthread_mutex_unlock(&clerk->lock);
    }
    return RMD_OK;
}

rmd_status rmd_clerk_take(rmd_clerk *clerk, const void *note, size_t bytes)
{
    const rmd_note_head *head = note;
    if (bytes < sizeof *head)
        return RMD_FAIL(RMD_MACHINE, "a rank's note arrived damaged");
    RMD_TRY(rmd_inbox_add(&clerk->inbox, head, head + 1, bytes - sizeof *head));
    return take_in_turn(clerk);
}

rmd_status rmd_clerk_await(rmd_clerk *clerk, int64_t step, bool closed)
{
    pthread_mutex_lock(&clerk->lock);
    while (!clerk->interrupted && (clerk->step < step || (closed && !clerk->closing)))
        rmd_pulse_wait(&clerk->changed, &clerk->lock);
    rmd_status status = clerk->interrupted ? RMD_CLOSED : RMD_OK;
    pthread_mutex_unlock(&clerk->lock);
    return status;
}

rmd_status rmd_clerk_await_glances(rmd_clerk *clerk, uint64_t count)
{
    pthread_mutex_lock(&clerk->lock);
    while (!clerk->interrupted && clerk->glances < count)
        rmd_pulse_wait(&clerk->changed, &clerk->lock);
    rmd_status status = clerk->interrupted ? RMD_CLOSED : RMD_OK;
    pthread_mutex_unlock(&clerk->lock);
    return status;
}

void rmd_clerk_interrupt(rmd_clerk *clerk)
{
    pthread_mutex_lock(&clerk->lock);
    clerk->interrupted = true;
    pthread_cond_broadcast(&clerk->changed);
    pthread_mutex_unlock(&clerk->lock);
}

rmd_status rmd_clerk_finish(rmd_clerk *clerk, bool *closed)
{
    *closed = clerk->closing != NULL;
    if (*closed) {
        RMD_TRY(rmd_ledger_enter(clerk->ledger, clerk->closing));
        rmd_control_reach(clerk->control, clerk->step, clerk->ledger->atoms, &clerk->ledger->thermo.csv);
    }
    return rmd_ledger_sync(clerk->ledger);
}

void rmd_clerk_destroy(rmd_clerk *clerk)
{
    if (!clerk)
        return;
    rmd_inbox_free(&clerk->inbox);
    free(clerk->closing);
    pthread_cond_destroy(&clerk->changed);
    pthread_mutex_destroy(&clerk->lock);
    free(clerk);
}
