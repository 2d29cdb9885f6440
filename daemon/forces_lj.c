/* Lennard-Jones pairs: each value is the case's, else the data file's, else mixed. */
#include "daemon/forces_parts.h"

#include "base/log.h"
#include "base/text.h"

static rmd_pair given_pair(const rmd_forces_draft *draft, uint32_t i, uint32_t j)
{
    const rmd_pair_section *section = &draft->c->pairs[i][j];
    const rmd_data *data = draft->data;
    return (rmd_pair){.epsilon = rmd_first_given(section->epsilon, data->pairs[i][j].epsilon),
                      .sigma = rmd_first_given(section->sigma, data->pairs[i][j].sigma),
                      .cutoff = rmd_first_given(section->cutoff, data->pairs[i][j].cutoff)};
}

static void adopt(rmd_forces_draft *draft, uint32_t i, uint32_t j, const rmd_pair *pair, bool mixed)
{
    rmd_pair_section *section = &draft->c->pairs[i][j];
    section->epsilon = pair->epsilon;
    section->cutoff = pair->cutoff;
    if (pair->sigma > 0) /* a data file may say 0, but a case may not */
        section->sigma = pair->sigma;
    rmd_forces_set_pair(draft, i, j, pair);
    if (draft->count <= RMD_LOGGED_SPECIES)
        rmd_note("pair %u %u: epsilon %.8g, sigma %.8g, cutoff %.8g%s", i + 1, j + 1, pair->epsilon,
                 pair->sigma, pair->cutoff, mixed ? " (mixed)" : "");
}

static rmd_status settle_like_pair(rmd_forces_draft *draft, uint32_t i)
{
    const rmd_case *c = draft->c;
    double fallback = draft->count == 1 && c->system.units == RMD_UNITS_LJ ? 1 : NAN;
    rmd_pair pair = given_pair(draft, i, i);
    pair.epsilon = rmd_first_given(pair.epsilon, fallback);
    pair.sigma = rmd_first_given(pair.sigma, fallback);
    pair.cutoff = rmd_first_given(pair.cutoff, c->potential.cutoff);
    if (isnan(pair.cutoff))
        return RMD_FAIL(RMD_INPUT, "%s: potential.cutoff is required, since [pair %u %u] has no cutoff",
                        rmd_case_origin(c, "potential.cutoff"), i + 1, i + 1);
    const char *missing = isnan(pair.epsilon) ? (isnan(pair.sigma) ? "epsilon and sigma" : "epsilon")
                          : isnan(pair.sigma) ? "sigma"
                                              : NULL;
    if (missing)
        return RMD_FAIL(RMD_INPUT, "%s: species %u needs %s in [pair %u %u]%s",
                        rmd_forces_origin(c, i, i, isnan(pair.epsilon) ? "sigma" : "epsilon"), i + 1, missing,
                        i + 1, i + 1, c->system.file ? ", or Pair Coeffs in the data file" : "");
    adopt(draft, i, i, &pair, false);
    return RMD_OK;
}

static double mix_lengths(rmd_mix rule, double a, double b)
{
    return rule == RMD_MIX_GEOMETRIC ? sqrt(a * b) : (a + b) / 2;
}

/* As in LAMMPS, the cutoff is mixed only for a pair that has no coefficients of its own. */
static void settle_unlike_pair(rmd_forces_draft *draft, uint32_t i, uint32_t j)
{
    const rmd_case *c = draft->c;
    const rmd_pair *a = rmd_potential_pair(draft->potential, i, i),
                   *b = rmd_potential_pair(draft->potential, j, j);
    rmd_pair pair = given_pair(draft, i, j);
    bool mixed = isnan(pair.epsilon) || isnan(pair.sigma);
    if (!isnan(pair.epsilon) || !isnan(pair.sigma))
        pair.cutoff = rmd_first_given(pair.cutoff, c->potential.cutoff);
    pair.epsilon = rmd_first_given(pair.epsilon, sqrt(a->epsilon * b->epsilon));
    pair.sigma = rmd_first_given(pair.sigma, mix_lengths(c->potential.mix, a->sigma, b->sigma));
    pair.cutoff = rmd_first_given(pair.cutoff, mix_lengths(c->potential.mix, a->cutoff, b->cutoff));
    adopt(draft, i, j, &pair, mixed);
}

static void warn_of_file_cutoff(const rmd_forces_draft *draft)
{
    const rmd_case *c = draft->c;
    for (uint32_t a = 0; a < draft->count; a++)
        for (uint32_t b = a; b < draft->count; b++) {
            uint32_t i = draft->present[a], j = draft->present[b];
            double cutoff = draft->data->pairs[i][j].cutoff;
            if (isnan(c->pairs[i][j].cutoff) && islessgreater(cutoff, c->potential.cutoff)) {
                rmd_warn("%s gives its pairs a cutoff of %s, which holds over potential.cutoff; set "
                         "pair.%u.%u.cutoff to override it",
                         c->system.file, rmd_exact(cutoff).text, i + 1, j + 1);
                return;
            }
        }
}

rmd_status rmd_forces_lj(rmd_forces_draft *draft)
{
    draft->potential->shift = draft->c->potential.shift;
    draft->potential->tail = draft->c->potential.tail;
    warn_of_file_cutoff(draft);
    for (uint32_t a = 0; a < draft->count; a++)
        RMD_TRY(settle_like_pair(draft, draft->present[a]));
    for (uint32_t a = 0; a < draft->count; a++)
        for (uint32_t b = a + 1; b < draft->count; b++)
            settle_unlike_pair(draft, draft->present[a], draft->present[b]);
    return RMD_OK;
}
