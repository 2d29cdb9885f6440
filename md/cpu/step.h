/* Stepping a tile in one precision; a part of md/cpu/templates.h, which includes it twice. md/step.h has the
 * equations. */
#include "md/cpu/laws.h"

static void OWN(stage_marks)(const rmd_pairing *pairing, rmd_law law, const stretch *part, REAL (*to)[4])
{
    if (part->count == 0)
        return;
    const rmd_slot *slot = part->slot;
    const rmd_tag *tags =
        (const rmd_tag *)rmd_field_array(slot->block, slot->tally.count, RMD_FIELD_TAG) + part->index;
    const double *slopes = law == RMD_LAW_EAM ? slot->embedding + part->index : NULL;
    const BITS mask = (BITS)pairing->species_mask;
    for (size_t k = 0, count = part->count; k < count; k++) {
        REAL slope = slopes ? (REAL)slopes[k] : 0;
        BITS bits;
        memcpy(&bits, &slope, sizeof bits);
        if (mask)
            bits = (bits & ~mask) | (tags[k].type - 1);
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
        for (size_t k = 0; k < part.count && part.count < WIDE_LANES; k++) {
            for (int axis = 0; axis < 3; axis++)
                to[k][axis] = (REAL)((part.from[axis][k] - part.origin[axis]) * unit);
            to[k][3] = 0;
        }
        for (size_t k = 0; k < part.count && part.count >= WIDE_LANES; k += WIDE_LANES) {
            size_t first = RMD_MIN(k, part.count - WIDE_LANES); /* the last vector overlaps the one before */
            precise_vector columns[3];
#pragma GCC unroll 3
            for (int axis = 0; axis < 3; axis++) {
                memcpy(&columns[axis], part.from[axis] + first, sizeof columns[axis]);
                columns[axis] = (columns[axis] - part.origin[axis]) * unit;
            }
            OWN(store_rows)(to + first, columns);
        }
        if (work->law == RMD_LAW_EAM || pairing->species > 1)
            OWN(stage_marks)(pairing, work->law, &part, to);
    }
}

RMD_INLINE void OWN(load_points)(const REAL *points, size_t stride, const uint16_t *entries, VECTOR out[4])
{
    const REAL *from[OWN(lanes)];
#pragma GCC unroll 16
    for (size_t lane = 0; lane < OWN(lanes); lane++)
        from[lane] = points + stride * entries[lane];
    OWN(load_rows)(from, out);
}

RMD_INLINE void OWN(make_subject)(const rmd_pairing *pairing, const VECTOR own[4], OWN(subject) * atom)
{
    atom->at[0] = own[0];
    atom->at[1] = own[1];
    atom->at[2] = own[2];
    atom->slope = own[3];
    atom->species = (int32_t)pairing->species;
    atom->species_mask = (BITS)pairing->species_mask;
    atom->pairs = (OWN(low_bits)(own[3]) & (int32_t)pairing->species_mask) * atom->species;
    atom->rows = pairing->rows[sizeof(REAL) == sizeof(double)];
    atom->energy_rows = atom->rows + (size_t)4 * pairing->step_rows;
    atom->cutoff_squared = (REAL)pairing->cutoff_squared;
    atom->energy_shift = (REAL)pairing->energy_shift;
    atom->per_step = (REAL)pairing->per_step;
    atom->pieces = (int32_t)pairing->pieces;
}

RMD_INLINE void OWN(fetch_near_rows)(bool mixture, OWN(subject) * atom)
{
    for (int32_t other = 0; other < (mixture ? RMD_MIN(atom->species, FEW_SPECIES) : 1); other++) {
        VECTOR row[4];
        OWN(look_up)(atom->rows, mixture ? atom->pairs + other : (OWN(whole)){0}, row);
#pragma GCC unroll 4
        for (int column = 0; column < 4; column++) {
            atom->near_rows[other][column] = (OWN(bits))row[column];
            if (other > 0)
                atom->near_rows[other][column] ^= atom->near_rows[0][column];
        }
    }
}

typedef struct {
    VECTOR d[3], r2, marks;
} OWN(pairs);

typedef struct {
    VECTOR force[3], energy, virial[6];
} OWN(sums);

RMD_INLINE OWN(pairs)
    OWN(load_pairs)(const REAL *points, size_t stride, const OWN(subject) * atom, const uint16_t *entries)
{
    VECTOR other[4];
    OWN(load_points)(points, stride, entries, other);
    VECTOR x = atom->at[0] - other[0];
    VECTOR y = atom->at[1] - other[1];
    VECTOR z = atom->at[2] - other[2];
    return (OWN(pairs)){{x, y, z}, OWN(fma)(x, x, OWN(fma)(y, y, z * z)), other[3]};
}

RMD_INLINE void OWN(add_pairs)(rmd_law law, bool mixture, const OWN(subject) * atom, OWN(pairs) pairs,
                               OWN(sums) * sums)
{
    const VECTOR *d = pairs.d;
    OWN(terms) terms = OWN(pair_terms)(law, mixture, atom, pairs.r2, pairs.marks);
    sums->energy += terms.energy;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        sums->force[axis] = OWN(fma)(terms.scale, d[axis], sums->force[axis]);
        sums->virial[axis] += terms.scale * d[axis] * d[axis];
    }
    sums->virial[3] += terms.scale * d[0] * d[1];
    sums->virial[4] += terms.scale * d[0] * d[2];
    sums->virial[5] += terms.scale * d[1] * d[2];
}

/* For a vector of the tile's atoms, from the n-th on. The compiler drops the sums that the caller ignores. */
RMD_INLINE OWN(sums)
    OWN(sum_lists)(rmd_tile_work *work, rmd_law law, bool mixture, uint32_t factor, uint32_t n)
{
    const size_t stride = 4 / factor;
    const REAL *points = work->scratch->staged.STAGED[0];
    const pack *lists = pack_of(work, n);
    size_t first = n % LANES;
    size_t length = 0;
    for (size_t lane = 0; lane < OWN(lanes); lane++)
        length = RMD_MAX(length, lists->lengths[first + lane]);
    VECTOR own[4];
    OWN(load_points)(points, stride, lists->places + first, own);
    OWN(subject) atom;
    OWN(make_subject)(&work->physics->pairing, own, &atom);
    if (law != RMD_LAW_LJ || mixture)
        OWN(fetch_near_rows)(mixture, &atom);
    const VECTOR zero = {0};
    OWN(sums) sums = {{zero, zero, zero}, zero, {zero, zero, zero, zero, zero, zero}};
    const char **ahead = work->ahead;
    const char **ahead_end = work->ahead_end;
    /* From an entry to its force is a longer chain than a processor looks ahead, so pairs are loaded a turn
     * before they are added. */
    const uint16_t *entries = lists->entries[0] + first;
    const uint16_t *last = entries + (RMD_MAX(length, 1) - 1) * LANES;
    OWN(pairs) even = OWN(load_pairs)(points, stride, &atom, entries);
    while (entries < last) {
        __builtin_prefetch((const char *)entries + PREFETCH_BYTES);
        if (ahead < ahead_end)
            __builtin_prefetch(*ahead++);
        OWN(pairs) odd = OWN(load_pairs)(points, stride, &atom, entries += LANES);
        OWN(add_pairs)(law, mixture, &atom, even, &sums);
        if (entries == last) {
            even = odd;
            break;
        }
        even = OWN(load_pairs)(points, stride, &atom, entries += LANES);
        OWN(add_pairs)(law, mixture, &atom, odd, &sums);
    }
    OWN(add_pairs)(law, mixture, &atom, even, &sums);
    work->ahead = ahead;
    return sums;
}

RMD_INLINE void OWN(keep)(double *to, VECTOR sums)
{
    typedef double widened __attribute__((vector_size(OWN(lanes) * sizeof(double)), aligned(8), may_alias));
    *(widened *)to = __builtin_convertvector(sums, widened);
}

RMD_INLINE void OWN(sum_vector)(rmd_tile_work *work, rmd_law law, bool mixture, bool observe, uint32_t factor,
                                uint32_t n)
{
    const OWN(sums) sums = OWN(sum_lists)(work, law, mixture, factor, n);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3 && law != RMD_LAW_DENSITY; axis++)
        OWN(keep)(&work->scratch->forces[axis][n], sums.force[axis]);
    if (observe || law == RMD_LAW_DENSITY)
        OWN(keep)(&work->scratch->energies[n], sums.energy);
#pragma GCC unroll 6
    for (int i = 0; i < 6 && observe; i++)
        OWN(keep)(&work->scratch->virials[i][n], sums.virial[i]);
}

/* The variant that observes also serves the rare tiles whose entries are not doubled. */
RMD_INLINE void OWN(step_atoms)(rmd_tile_work *work, rmd_law law, bool mixture)
{
    const uint32_t factor = entry_factor(work->tile);
    for (uint32_t n = 0; n < work->tile->atoms; n += OWN(lanes)) {
        if (factor == 2 && (law == RMD_LAW_DENSITY || !work->observer))
            OWN(sum_vector)(work, law, mixture, false, 2, n);
        else
            OWN(sum_vector)(work, law, mixture, law != RMD_LAW_DENSITY, factor, n);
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
    switch (work->law) {
    case RMD_LAW_LJ:
        OWN(step_by_law)(work, RMD_LAW_LJ);
        break;
    case RMD_LAW_TABLE:
        OWN(step_by_law)(work, RMD_LAW_TABLE);
        break;
    case RMD_LAW_EAM:
        OWN(step_by_law)(work, RMD_LAW_EAM);
        break;
    case RMD_LAW_DENSITY:
        OWN(step_by_law)(work, RMD_LAW_DENSITY);
        embed_tile(work);
        return;
    }
    move_tile(work);
}

#undef REAL
#undef BITS
#undef VECTOR
#undef STAGED
#undef OWN
