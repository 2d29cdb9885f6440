#include "daemon/planner.h"

#include "base/clock.h"
#include "daemon/settings.h"

void rmd_planner_init(rmd_planner *planner, const rmd_case *c, const rmd_outline *outline,
                      rmd_control *control, rmd_clerk *clerk, bool resumed)
{
    *planner = (rmd_planner){.c = c,
                             .outline = outline,
                             .control = control,
                             .clerk = clerk,
                             .saved_step = resumed ? outline->step : -1,
                             .closed_step = -1};
}

static void begin(rmd_planner *planner)
{
    const rmd_outline *outline = planner->outline;
    rmd_progress progress = {.first_step = outline->first_step,
                             .start_step = outline->step,
                             .step = outline->step,
                             .steps = planner->c->run.steps,
                             .atoms = outline->model.atoms};
    rmd_control_begin(planner->control, &progress);
    planner->saved_at = rmd_now();
}

/* In whole passes; 0 unless checkpoints go by steps. */
static int64_t checkpoint_steps(const rmd_case *c)
{
    return RMD_ROUND_UP(c->output.checkpoint_every.steps, c->neighbor.every);
}

static bool checkpoint_is_due(const rmd_planner *planner, int64_t step)
{
    int64_t steps = checkpoint_steps(planner->c);
    double seconds = planner->c->output.checkpoint_every.seconds;
    if (step == planner->outline->step || step == planner->c->run.steps)
        return false;
    return (steps > 0 && step % steps == 0) || (seconds > 0 && rmd_now() - planner->saved_at >= seconds);
}

static rmd_itinerary itinerary_from(const rmd_case *c, int64_t step)
{
    int64_t steps = checkpoint_steps(c);
    int64_t until = steps > 0 ? RMD_MIN(c->run.steps, (step / steps + 1) * steps) : c->run.steps;
    rmd_intervals intervals = rmd_intervals_of(c);
    return (rmd_itinerary){.until = until,
                           .every = (uint32_t)c->neighbor.every,
                           .close = until == c->run.steps,
                           .orders = rmd_orders_of(&intervals)};
}

rmd_status rmd_planner_plan(rmd_planner *planner, int64_t step, bool closed, rmd_lap *lap)
{
    const rmd_case *c = planner->c;
    if (planner->laps == 0)
        begin(planner);
    int64_t *long_ago = &planner->lap_starts[planner->laps++ % RMD_LAPS_AHEAD];
    RMD_TRY(rmd_clerk_await(planner->clerk, *long_ago, false));
    *long_ago = step;
    if (closed)
        planner->closed_step = step;
    lap->end = closed || (step < c->run.steps && rmd_control_is_stopping(planner->control));
    lap->save = !c->output.checkpoint_every.never && step != planner->saved_step &&
                (lap->end || checkpoint_is_due(planner, step));
    lap->itinerary = itinerary_from(c, step);
    if (lap->save) {
        planner->saved_step = step;
        planner->saved_at = rmd_now();
    }
    return RMD_OK;
}
