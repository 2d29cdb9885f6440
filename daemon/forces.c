#include "daemon/forces_parts.h"

#include "base/log.h"

#include <stdio.h>
#include <stdlib.h>

const char *rmd_forces_origin(const rmd_case *c, uint32_t i, uint32_t j, const char *key)
{
    char name[64];
    snprintf(name, sizeof name, "pair.%u.%u.%s", i + 1, j + 1, key);
    return rmd_case_origin(c, name);
}

void rmd_forces_set_pair(rmd_forces_draft *draft, uint32_t i, uint32_t j, const rmd_pair *pair)
{
    rmd_potential *potential = draft->potential;
    *rmd_potential_pair(potential, i, j) = *rmd_potential_pair(potential, j, i) = *pair;
    potential->cutoff = fmax(potential->cutoff, pair->cutoff);
}

static const struct {
    rmd_form form;
    rmd_status (*fill)(rmd_forces_draft *draft);
} STYLES[] = {
    [RMD_STYLE_LJ] = {RMD_FORM_LJ, rmd_forces_lj},
    [RMD_STYLE_TABLE] = {RMD_FORM_TABLE, rmd_forces_table},
    [RMD_STYLE_EAM] = {RMD_FORM_EAM, rmd_forces_eam},
    [RMD_STYLE_EAM_ALLOY] = {RMD_FORM_EAM, rmd_forces_eam},
    [RMD_STYLE_EAM_FS] = {RMD_FORM_EAM, rmd_forces_eam},
};

static rmd_status fill_potential(rmd_forces_draft *draft, uint32_t species)
{
    rmd_style style = draft->c->potential.style;
    RMD_TRY(rmd_potential_create(STYLES[style].form, species, 0, &draft->potential));
    RMD_TRY(STYLES[style].fill(draft));

    rmd_potential *potential = draft->potential;
    const uint32_t *stand_in = draft->stand_in;
    for (uint32_t i = 0; i < species; i++) {
        potential->embedding[i] = potential->embedding[stand_in[i]];
        for (uint32_t j = 0; j < species; j++)
            *rmd_potential_pair(potential, i, j) = *rmd_potential_pair(potential, stand_in[i], stand_in[j]);
    }
    const char *fault = rmd_potential_fault(potential, potential->bytes);
    if (fault)
        return RMD_FAIL(RMD_INPUT, "%s: the potential cannot be used: %s",
                        rmd_case_origin(draft->c, "potential.style"), fault);
    return RMD_OK;
}

static rmd_status settle_mass(const rmd_forces_draft *draft, uint32_t i)
{
    rmd_case *c = draft->c;
    double from_files = rmd_first_given(draft->element_masses[i], draft->data->masses[i]);
    double mass = rmd_first_given(c->species[i].mass, from_files);
    if (isnan(mass) && c->system.units != RMD_UNITS_LJ)
        return RMD_FAIL(RMD_INPUT, "%s: species %u has no mass; set mass in [species %u], in g/mol%s",
                        rmd_case_origin(c, "system.units"), i + 1, i + 1,
                        c->system.file ? ", or give the data file a Masses section" : "");
    /* The margin is for the rounding of atomic weights. */
    if (isnan(c->species[i].mass) && fabs(draft->data->masses[i] - mass) > 0.01 * mass)
        rmd_warn("%s gives species %u a mass of %g, but its element's %g holds; check the order of the "
                 "elements, or set species.%u.mass",
                 c->system.file, i + 1, draft->data->masses[i], mass, i + 1);
    c->species[i].mass = rmd_first_given(mass, 1);
    if (draft->count <= RMD_LOGGED_SPECIES && (draft->count > 1 || !isnan(mass)))
        rmd_note("species %u: mass %.8g", i + 1, c->species[i].mass);
    return RMD_OK;
}

rmd_status rmd_forces_load(rmd_case *c, const rmd_data *data, uint32_t species, const bool present[],
                           double masses[], rmd_potential **out)
{
    rmd_forces_draft draft = {.c = c, .data = data};
    for (uint32_t i = 0; i < species; i++)
        if (present[i])
            draft.present[draft.count++] = i;
    for (uint32_t i = 0; i < species; i++) {
        draft.stand_in[i] = present[i] ? i : draft.present[0];
        draft.element_masses[i] = NAN;
    }

    rmd_status status = fill_potential(&draft, species);
    for (uint32_t i = 0; i < species && status == RMD_OK; i++) {
        if (present[i])
            status = settle_mass(&draft, i);
        masses[i] = rmd_first_given(c->species[i].mass, rmd_first_given(data->masses[i], 1));
    }
    if (status != RMD_OK) {
        free(draft.potential);
        draft.potential = NULL;
    } else if (draft.count > RMD_LOGGED_SPECIES) {
        rmd_note("%u species, with cutoffs up to %.8g; case.ini has their masses and pairs", draft.count,
                 draft.potential->cutoff);
    }
    *out = draft.potential;
    return status;
}
