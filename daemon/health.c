#include "daemon/health.h"

#include "base/log.h"
#include "md/physics.h"

#include <inttypes.h>

/* The default skin is exactly what the start's temperature needs, and a little heating does no harm. */
static const double SKIN_TOLERANCE = 1.15;
/* With the default skin this is 8.5 standard deviations, which no thermal atom reaches. */
static const double SKINS_FOR_FASTEST = 1.5;

rmd_status rmd_health_check(const rmd_model *model, const rmd_health *health)
{
    static const char *const causes[] = {
        [RMD_FAULT_STRAYED] = "has crossed more than a whole slice in one pass. Lower neighbor.every, or "
                              "run.timestep if it is too long",
        [RMD_FAULT_NOT_FINITE] =
            "feels a force that is not finite. Atoms overlap, or run.timestep is too long",
        [RMD_FAULT_TOO_FAST] =
            "would cross a whole cell in one step. Atoms overlap, or run.timestep is too long",
    };
    bool table = model->potential->form == RMD_FORM_TABLE && health->fault == RMD_FAULT_NOT_FINITE;
    if (!health->fault)
        return RMD_OK;
    return RMD_FAIL(RMD_BLOWUP, "the simulation blew up at step %" PRId64 ": atom %" PRId64 " %s%s",
                    health->fault_step, health->fault_atom, causes[health->fault],
                    table ? ", or a pair is closer than its table's first r" : "");
}

rmd_status rmd_health_check_count(const rmd_health *health, int64_t step, uint64_t before, uint64_t atoms)
{
    if (atoms + health->absorbed == before)
        return RMD_OK;
    return RMD_FAIL(RMD_MACHINE, "the pass from step %" PRId64 " counted %" PRIu64 " atoms, not %" PRIu64,
                    step, atoms + health->absorbed, before);
}

static bool warn_of_skin(const rmd_model *model, const rmd_health *health, int64_t step)
{
    double for_heat = rmd_skin_for(health->sure_variance, model->every, model->timestep);
    double for_fastest = health->fastest * (model->every - 1) * model->timestep;
    bool outrun = for_fastest > SKINS_FOR_FASTEST * model->skin;
    if (for_heat <= SKIN_TOLERANCE * model->skin && !outrun)
        return false;
    double skin =
        fmax(rmd_skin_for(health->variance, model->every, model->timestep), outrun ? for_fastest : 0);
    rmd_warn("at step %" PRId64
             " atoms move too fast for a skin of %.3g with lists every %u steps, so pairs may "
             "be missed; use neighbor.skin = %.3g or neighbor.every = %u (only the latter in a resume)",
             step, model->skin, model->every, skin, 1 + (unsigned)((model->every - 1) * model->skin / skin));
    return true;
}

/* In a uniform gas an atom shares its cell with the mean count of others, and in a liquid with a
 * few fewer. */
static bool warn_of_tail(const rmd_model *model, const rmd_health *health, int64_t step, uint64_t atoms)
{
    const double UNEVEN = 1.25;
    rmd_cells cells = rmd_cells_make(model);
    double mean = (double)atoms * RMD_FINE / cells.count[0] / rmd_bins_in_slice(&cells);
    if (health->crowding - 1 <= UNEVEN * mean + 1)
        return false;
    rmd_warn("at step %" PRId64
             " the density is far from uniform, and the tail correction assumes that it is "
             "uniform, so it makes pe and the pressure wrong; use potential.tail = no and a longer cutoff",
             step);
    return true;
}

void rmd_health_warn(const rmd_model *model, const rmd_health *health, const rmd_pass *pass, uint64_t atoms,
                     rmd_warned *warned)
{
    if (!warned->of_skin && pass->steps > 0)
        warned->of_skin = warn_of_skin(model, health, pass->step);
    if (!warned->of_tail && model->potential->tail)
        warned->of_tail = warn_of_tail(model, health, pass->step, atoms);
    if (!warned->of_hold && health->stopped)
        rmd_warn("after step %" PRId64 " the held atom %" PRIu64
                 " has met a reflecting face, where its hold will "
                 "pile up; make that face periodic or absorbing, or end the run earlier",
                 pass->step, health->stopped);
    warned->of_hold |= health->stopped != 0;
}
