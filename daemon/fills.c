#include "daemon/fills.h"

#include "base/log.h"
#include "base/text.h"

#include <stdio.h>

_Static_assert((int)RMD_MAX_FILLS <= (int)RMD_RECIPE_FILLS, "a recipe has room for the fills of any case");

/* A density typed with ten digits counts as the one that it stands for. */
static const double TYPED = 1e-9;

static const char *origin_of(const rmd_case *c, const rmd_fill_section *fill, const char *key)
{
    char name[RMD_NAME_BYTES + 32];
    snprintf(name, sizeof name, "fill.%s.%s", fill->name, key);
    return rmd_case_origin(c, name);
}

static rmd_fill make_fill(const rmd_fill_section *given)
{
    const double *velocity = given->velocity;
    return (rmd_fill){.region = given->region,
                      .thins = !isnan(given->density),
                      .heats = !isnan(given->temperature),
                      .drifts = !isnan(velocity[0]),
                      .type = (uint16_t)given->species,
                      .share = 1,
                      .temperature = given->temperature,
                      .velocity = {velocity[0], velocity[1], velocity[2]}};
}

/* Of the part of a region that the copies fill, as columns along z. A block comes out exact, and a sphere to
 * about 1e-4. */
static double volume_of(const rmd_region *region, const rmd_recipe *recipe)
{
    enum { COLUMNS = 512 };
    const rmd_motif *motif = recipe->motif;
    const double *centre = region->centre;
    double low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        double from = motif->low[axis] + recipe->shift[axis];
        double to = from + (double)recipe->copies[axis] * (motif->high[axis] - motif->low[axis]);
        low[axis] = fmax(from, fmax(region->low[axis], centre[axis] - region->radius));
        high[axis] = fmax(low[axis], fmin(to, fmin(region->high[axis], centre[axis] + region->radius)));
    }
    double dx = (high[0] - low[0]) / COLUMNS, dy = (high[1] - low[1]) / COLUMNS;
    double heights = 0;
    for (int i = 0; i < COLUMNS; i++) {
        for (int j = 0; j < COLUMNS; j++) {
            double x = low[0] + (i + 0.5) * dx - centre[0], y = low[1] + (j + 0.5) * dy - centre[1];
            double half = sqrt(fmax(0, region->radius * region->radius - x * x - y * y));
            heights += fmax(0, fmin(high[2], centre[2] + half) - fmax(low[2], centre[2] - half));
        }
    }
    return heights * dx * dy;
}

/* A file may hold a slab or a drop, so its sites are counted in the region. A count that falls short of the
 * file's mean by no more than chance gives is no reason to refuse that mean. */
static rmd_status find_share(const rmd_case *c, rmd_recipe *recipe, uint32_t index, double caught)
{
    const rmd_fill_section *given = &c->fills[index];
    double mean = rmd_motif_mean_density(recipe->motif);
    double sites = mean, most = mean;
    if (caught > 0 && given->density > 0) {
        sites = caught / volume_of(&given->region, recipe);
        most = fmax(sites, fmin(mean, sites * (1 + 3 / sqrt(caught))));
    }
    if (given->density > most * (1 + TYPED))
        return RMD_FAIL(RMD_INPUT,
                        "%s: fill.%s.density is %s, and the sites there have a density of only %.10g; a fill "
                        "can thin them, but adds none",
                        origin_of(c, given, "density"), given->name, rmd_exact(given->density).text, sites);
    recipe->fills[index].share = given->density < sites * (1 - TYPED) ? given->density / sites : 1;
    return RMD_OK;
}

rmd_status rmd_fills_load(const rmd_case *c, rmd_recipe *recipe, rmd_team *team, rmd_census *census)
{
    bool thins = false;
    recipe->fill_count = c->fill_count;
    for (uint32_t i = 0; i < c->fill_count; i++) {
        recipe->fills[i] = make_fill(&c->fills[i]);
        thins |= c->fills[i].density > 0;
    }
    *census = (rmd_census){.atoms = 0};
    if (thins && c->system.file)
        RMD_TRY(rmd_census_take(recipe, team, census));
    for (uint32_t i = 0; i < c->fill_count; i++)
        if (recipe->fills[i].thins)
            RMD_TRY(find_share(c, recipe, i, (double)census->caught[i]));
    RMD_TRY(rmd_census_take(recipe, team, census));
    const rmd_fill_section *thinner = c->fills;
    for (uint32_t i = 0; i < c->fill_count; i++) {
        if (census->caught[i] == 0) {
            recipe->fills[i].heats = recipe->fills[i].drifts = false;
            rmd_warn("%s: the region of [fill %s] holds no site, so it changes nothing",
                     origin_of(c, &c->fills[i], "region"), c->fills[i].name);
        } else if (recipe->fills[i].thins) {
            thinner = &c->fills[i];
        }
    }
    if (census->atoms == 0)
        return RMD_FAIL(RMD_INPUT, "%s: the fills leave no atoms", origin_of(c, thinner, "density"));
    return RMD_OK;
}

double rmd_fills_densest_share(const rmd_recipe *recipe, const rmd_census *census)
{
    double share = census->thinned[0] > 0;
    for (uint32_t i = 0; i < recipe->fill_count; i++)
        if (census->thinned[i + 1] > 0)
            share = fmax(share, recipe->fills[i].share);
    return share;
}
