#include "md/recipe.h"

enum { THINNING_STREAM = 2, MIXING_STREAM = 3 };

void rmd_recipe_number(rmd_recipe *recipe)
{
    uint64_t copies = (uint64_t)(recipe->copies[0] * recipe->copies[1] * recipe->copies[2]);
    recipe->sites = copies * recipe->motif->count;
    recipe->id_step = rmd_motif_largest_id(recipe->motif);
    recipe->thinning = rmd_shuffle_make(copies * (uint64_t)recipe->id_step, recipe->seed, THINNING_STREAM);
}

/* Rounding the running sum leaves no site over, and no species a whole site off its share. */
void rmd_recipe_mix(rmd_recipe *recipe, const double fractions[RMD_MAX_SPECIES])
{
    double whole = 0;
    for (int species = 0; species < RMD_MAX_SPECIES; species++)
        whole += fractions[species];
    double sum = 0;
    uint64_t given = 0;
    for (int species = 0; species < RMD_MAX_SPECIES; species++) {
        sum += fractions[species];
        recipe->quotas[species] = (uint64_t)round(sum / whole * (double)recipe->sites) - given;
        given += recipe->quotas[species];
    }
    recipe->mixing = rmd_shuffle_make(recipe->sites, recipe->seed, MIXING_STREAM);
    recipe->mixes = true;
}

static uint16_t mixed_type(const rmd_recipe *recipe, int64_t id)
{
    uint64_t place = rmd_shuffle_place(&recipe->mixing, (uint64_t)id - 1);
    uint16_t species = 0;
    while (place >= recipe->quotas[species])
        place -= recipe->quotas[species++];
    return (uint16_t)(species + 1);
}

static bool survives(const rmd_recipe *recipe, double share, int64_t id)
{
    if (share <= 0 || share >= 1)
        return share > 0;
    const rmd_shuffle *order = &recipe->thinning;
    return (double)rmd_shuffle_place(order, (uint64_t)id - 1) + 0.5 <= share * (double)order->count;
}

rmd_fate rmd_recipe_apply(const rmd_recipe *recipe, rmd_atom *site, uint64_t caught[])
{
    rmd_fate fate = {.kept = true};
    uint16_t type = 0;
    for (uint32_t i = 0; i < recipe->fill_count; i++) {
        const rmd_fill *fill = &recipe->fills[i];
        if (!rmd_region_holds(&fill->region, site->position))
            continue;
        if (caught)
            caught[i]++;
        fate.thinner = fill->thins ? i + 1 : fate.thinner;
        fate.heater = fill->heats ? i + 1 : fate.heater;
        fate.drifter = fill->drifts ? i + 1 : fate.drifter;
        type = fill->type ? fill->type : type;
    }
    if (fate.thinner)
        fate.kept = survives(recipe, recipe->fills[fate.thinner - 1].share, site->id);
    if (type)
        site->type = type;
    else if (recipe->mixes && fate.kept)
        site->type = mixed_type(recipe, site->id);
    return fate;
}
