#include "md/potential.h"

#include "base/log.h"

#include <math.h>
#include <stdlib.h>

static uint64_t bytes_for(uint32_t species, uint32_t cubic_count)
{
    return sizeof(rmd_potential) + (uint64_t)species * species * sizeof(rmd_pair) +
           (uint64_t)cubic_count * sizeof(rmd_cubic);
}

rmd_status rmd_potential_create(rmd_form form, uint32_t species, uint32_t cubic_count, rmd_potential **out)
{
    uint64_t bytes = bytes_for(species, cubic_count);
    rmd_potential *potential = *out = calloc(1, bytes);
    if (!potential)
        return RMD_NO_MEMORY();
    potential->bytes = bytes;
    potential->form = form;
    potential->species = species;
    potential->cubic_count = cubic_count;
    return RMD_OK;
}

/* ---- Checks ---- */

static bool positive(double value)
{
    return isfinite(value) && value > 0;
}

static bool curve_is_sound(const rmd_potential *potential, const rmd_curve *curve)
{
    return isfinite(curve->start) && curve->start >= 0 && positive(curve->step) && curve->count > 0 &&
           (uint64_t)curve->first + curve->count <= potential->cubic_count;
}

static bool same_intervals(const rmd_curve *a, const rmd_curve *b)
{
    return a->start == b->start && a->step == b->step && a->count == b->count;
}

static bool same_curve(const rmd_curve *a, const rmd_curve *b)
{
    return same_intervals(a, b) && a->first == b->first;
}

static const char *pair_fault(const rmd_potential *potential, const rmd_pair *pair, const rmd_pair *mirror)
{
    if (!positive(pair->cutoff) || pair->cutoff > potential->cutoff)
        return "a pair's cutoff is out of range";
    if (pair->cutoff != mirror->cutoff || pair->epsilon != mirror->epsilon || pair->sigma != mirror->sigma ||
        !same_curve(&pair->energy, &mirror->energy) || !same_curve(&pair->force, &mirror->force))
        return "its pairs are not symmetric";
    if (potential->form == RMD_FORM_LJ)
        return isfinite(pair->epsilon) && pair->epsilon >= 0 && isfinite(pair->sigma) && pair->sigma >= 0
                   ? NULL
                   : "an epsilon or a sigma is out of range";

    const rmd_curve *second = potential->form == RMD_FORM_TABLE ? &pair->force : &pair->density;
    if (!curve_is_sound(potential, &pair->energy) || !curve_is_sound(potential, second))
        return "a pair's curve is out of range";
    if (!same_intervals(&pair->energy, second))
        return "a pair's curves have different intervals";
    if (potential->form == RMD_FORM_EAM &&
        (pair->cutoff != potential->cutoff || pair->energy.start != 0 ||
         !same_intervals(&pair->energy, &rmd_potential_pair(potential, 0, 0)->energy)))
        return "its EAM pairs differ in their intervals or cutoffs";
    return NULL;
}

static const char *embedding_fault(const rmd_potential *potential)
{
    for (uint32_t i = 0; i < potential->species; i++)
        if (!curve_is_sound(potential, &potential->embedding[i]) || potential->embedding[i].start != 0)
            return "an embedding curve is out of range";
    return positive(potential->last_density) ? NULL : "its last density is out of range";
}

/* Reading a bool that holds neither 0 nor 1 is undefined. */
static unsigned byte_of(const bool *flag)
{
    return *(const unsigned char *)flag;
}

const char *rmd_potential_fault(const rmd_potential *potential, size_t bytes)
{
    if (bytes < sizeof *potential || potential->bytes != bytes)
        return "its length is wrong";
    if (potential->species < 1 || potential->species > RMD_MAX_SPECIES)
        return "its number of species is out of range";
    if (bytes != bytes_for(potential->species, potential->cubic_count))
        return "its length does not suit its counts";
    if ((unsigned)potential->form > RMD_FORM_EAM)
        return "its form is unknown";
    if (byte_of(&potential->shift) + byte_of(&potential->tail) > (potential->form == RMD_FORM_LJ ? 1U : 0U))
        return "its shift and tail do not suit each other or its form";
    if (!positive(potential->cutoff))
        return "its cutoff is out of range";

    for (uint32_t i = 0; i < potential->species; i++)
        for (uint32_t j = 0; j < potential->species; j++) {
            const char *fault = pair_fault(potential, rmd_potential_pair(potential, i, j),
                                           rmd_potential_pair(potential, j, i));
            if (fault)
                return fault;
        }
    const rmd_cubic *cubics = rmd_potential_cubics(potential);
    for (uint32_t k = 0; k < potential->cubic_count; k++)
        for (int power = 0; power < 4; power++)
            if (!isfinite(cubics[k].c[power]))
                return "a curve is not finite";
    return potential->form == RMD_FORM_EAM ? embedding_fault(potential) : NULL;
}

/* ---- The tail ---- */

/* With g(r) = 1 past the cutoff and s = sigma / cutoff, each ordered pair of species adds
 *   U V   = (8 pi / 9)  Ni Nj epsilon sigma^3 (s^9 - 3 s^3),
 *   P V^2 = (16 pi / 9) Ni Nj epsilon sigma^3 (2 s^9 - 3 s^3). */
rmd_tail rmd_potential_tail(const rmd_potential *potential, const double atoms[])
{
    rmd_tail tail = {0, 0};
    if (!potential->tail)
        return tail;
    for (uint32_t i = 0; i < potential->species; i++)
        for (uint32_t j = 0; j < potential->species; j++) {
            const rmd_pair *pair = rmd_potential_pair(potential, i, j);
            double s3 = pow(pair->sigma / pair->cutoff, 3), s9 = s3 * s3 * s3;
            double weight = 8 * M_PI / 9 * atoms[i] * atoms[j] * pair->epsilon * pow(pair->sigma, 3);
            tail.energy += weight * (s9 - 3 * s3);
            tail.virial += 2 * weight * (2 * s9 - 3 * s3);
        }
    return tail;
}
