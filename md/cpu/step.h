/* Stepping a tile in one precision; a part of md/cpu/templates.h, which includes it twice. md/step.h has the
 * equations. */
#include "md/cpu/laws.h"

static void OWN(stage_marks)(const rmd_pairing *pairing, rmd_law law, const stretch *part, REAL (*to)[4])
{
    for (uint32_t k = 0; k < part->count; k++) {
        REAL slope = law == RMD_LAW_EAM ? (REAL)part->slot->embedding[part->index + k] : 0;
        BITS bits;
        memcpy(&bits, &slope, sizeof bits);
        bits = (bits & ~(BITS)pairing->species_mask) | (BITS)rmd_species_of(part->slot, part->index + k);
        memcpy(&to[k][3], &bits, sizeof bits);
    }
}

static void OWN(stage)(const rmd_tile_work *work)
{
    const rmd_pairing *pairing = &work->physics->pairing;
    REAL(*points)[4] = work->scratch->staged.STAGED;
    double unit = work->physics->per_length;
    points[0][0] = points[0][1] = points[0][2] = (REAL)RMD_FAR_AWAY;
    points[0][3] = 0;
    for (int i = 0; i < 3 * rmd_halo_rows(work->tile); i++) {
        const stretch part = find_stretch(work, &work->runs[i / 3], i % 3 - 1);
        REAL(*to)[4] = points + part.place;
#pragma omp simd
        for (size_t k = 0; k < part.count; k++) {
            to[k][0] = (REAL)((part.from[0][k] - part.origin[0]) * unit);
            to[k][1] = (REAL)((part.from[1][k] - part.origin[1]) * unit);
            to[k][2] = (REAL)((part.from[2][k] - part.origin[2]) * unit);
            to[k][3] = 0;
        }
        if (work->law == RMD_LAW_EAM || pairing->species > 1)
            OWN(stage_marks)(pairing, work->law, &part, to);
    }
}

RMD_INLINE OWN(subject) OWN(make_subject)(const rmd_pairing *pairing, REAL mark)
{
    const REAL *rows = pairing->rows[sizeof(REAL) == sizeof(double)];
    uint32_t bits;
    memcpy(&bits, &mark, sizeof bits);
    return (OWN(subject)){.rows = rows,
                          .energy_rows = rows + (size_t)4 * pairing->step_rows,
                          .pairs = rows + (size_t)4 * (bits & pairing->species_mask) * pairing->species,
                          .slope = mark,
                          .cutoff_squared = (REAL)pairing->cutoff_squared,
                          .energy_shift = (REAL)pairing->energy_shift,
                          .per_step = (REAL)pairing->per_step,
                          .pieces = (int32_t)pairing->pieces,
                          .species_mask = (BITS)pairing->species_mask};
}

RMD_INLINE void OWN(sum_list)(const rmd_tile_work *work, rmd_law law, bool mixture, bool observe,
                              const rmd_list_head *head, rmd_pair_sums *sums)
{
    const REAL *points = work->scratch->staged.STAGED[0];
    const REAL *at = points + (size_t)4 * head->place;
    const uint16_t *entries = (const uint16_t *)(head + 1);
    const OWN(subject) atom = OWN(make_subject)(&work->physics->pairing, at[3]);
    const VECTOR zero = {0};
    VECTOR force[3] = {zero, zero, zero};
    VECTOR virial[6] = {zero, zero, zero, zero, zero, zero};
    VECTOR energy = zero;
    for (size_t k = 0; k < head->length; k += OWN(lanes)) {
        const REAL *from[OWN(lanes)];
        VECTOR other[4];
#pragma GCC unroll 16
        for (size_t lane = 0; lane < OWN(lanes); lane++)
            from[lane] = points + (size_t)4 * entries[k + lane];
        OWN(load_rows)(from, other);
        const VECTOR d[3] = {at[0] - other[0], at[1] - other[1], at[2] - other[2]};
        VECTOR r2 = OWN(fma)(d[0], d[0], OWN(fma)(d[1], d[1], d[2] * d[2]));
        OWN(terms) terms = OWN(pair_terms)(law, mixture, &atom, r2, other[3]);
        energy += terms.energy;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            force[axis] = OWN(fma)(terms.scale, d[axis], force[axis]);
            virial[axis] += terms.scale * d[axis] * d[axis];
        }
        virial[3] += terms.scale * d[0] * d[1];
        virial[4] += terms.scale * d[0] * d[2];
        virial[5] += terms.scale * d[1] * d[2];
    }
    /* The compiler drops the sums that are not asked for. */
    if (observe || law == RMD_LAW_DENSITY)
        sums->energy = OWN(sum)(energy);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3 && law != RMD_LAW_DENSITY; axis++)
        sums->force[axis] = OWN(sum)(force[axis]);
#pragma GCC unroll 6
    for (int i = 0; i < 6 && observe; i++)
        sums->virial[i] = OWN(sum)(virial[i]);
}

RMD_INLINE void OWN(step_atoms)(rmd_tile_work *work, rmd_law law, bool mixture)
{
    for (uint32_t n = 0; n < work->tile->atoms; n++) {
        const rmd_list_head *head = rmd_cpu_list(work, n);
        rmd_pair_sums sums;
        if (law != RMD_LAW_DENSITY && work->observer)
            OWN(sum_list)(work, law, mixture, true, head, &sums);
        else
            OWN(sum_list)(work, law, mixture, false, head, &sums);
        if (law == RMD_LAW_LJ && !mixture && work->physics->plain)
            rmd_cpu_finish_atom(work, head->index, &sums, true);
        else
            rmd_cpu_finish_any_atom(work, head->index, &sums);
    }
}

RMD_INLINE void OWN(step_by_law)(rmd_tile_work *work, rmd_law law)
{
    if (work->physics->pairing.species > 1)
        OWN(step_atoms)(work, law, true);
    else
        OWN(step_atoms)(work, law, false);
}

static void OWN(step)(rmd_tile_work *work)
{
    OWN(stage)(work);
    if (work->law == RMD_LAW_LJ)
        OWN(step_by_law)(work, RMD_LAW_LJ);
    else if (work->law == RMD_LAW_TABLE)
        OWN(step_by_law)(work, RMD_LAW_TABLE);
    else if (work->law == RMD_LAW_EAM)
        OWN(step_by_law)(work, RMD_LAW_EAM);
    else
        OWN(step_by_law)(work, RMD_LAW_DENSITY);
}

#undef REAL
#undef BITS
#undef VECTOR
#undef STAGED
#undef OWN
