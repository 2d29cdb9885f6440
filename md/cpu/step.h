/* Stepping a tile in one precision; a part of md/cpu/templates.h, which includes it twice. md/step.h has the
 * equations. A vector holds one atom's pairs with as many neighbours as it has lanes. */

static void OWN(stage)(const rmd_tile_work *work)
{
    REAL(*points)[4] = work->scratch->staged.STAGED;
    double unit = work->physics->per_sigma;
    points[0][0] = points[0][1] = points[0][2] = (REAL)RMD_FAR_AWAY;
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
    }
}

static inline __attribute__((always_inline)) void
OWN(sum_list)(const rmd_tile_work *work, const rmd_list_head *head, bool observe, rmd_pair_sums *sums)
{
    typedef OWN(vector) vector;
    const REAL *points = work->scratch->staged.STAGED[0];
    const REAL *at = points + (size_t)4 * head->place;
    const uint16_t *entries = (const uint16_t *)(head + 1);
    const REAL cutoff_squared = (REAL)work->physics->cutoff_squared;
    const vector zero = {0};
    vector force[3] = {zero, zero, zero};
    vector virial[6] = {zero, zero, zero, zero, zero, zero};
    vector energy = zero;
    for (size_t k = 0; k < head->length; k += sizeof(vector) / sizeof(REAL)) {
        vector other[3];
        OWN(load_points)(points, entries + k, other);
        const vector d[3] = {at[0] - other[0], at[1] - other[1], at[2] - other[2]};
        vector r2 = OWN(fma)(d[0], d[0], OWN(fma)(d[1], d[1], d[2] * d[2]));
        vector s2 = OWN(where_within)(r2, cutoff_squared, 1 / r2);
        vector s4 = s2 * s2;
        vector scale = s4 * s4 * OWN(fma)(s4, s2, zero - (REAL)0.5);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            force[axis] = OWN(fma)(scale, d[axis], force[axis]);
        if (!observe)
            continue;
        vector s6 = s4 * s2;
        energy += OWN(where_within)(r2, cutoff_squared, s6 * (s6 - 1) - (REAL)work->physics->energy_shift);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            virial[axis] += scale * d[axis] * d[axis];
        virial[3] += scale * d[0] * d[1];
        virial[4] += scale * d[0] * d[2];
        virial[5] += scale * d[1] * d[2];
    }
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        sums->force[axis] = OWN(sum)(force[axis]);
    if (!observe)
        return;
    sums->energy = OWN(sum)(energy);
#pragma GCC unroll 6
    for (int i = 0; i < 6; i++)
        sums->virial[i] = OWN(sum)(virial[i]);
}

static void OWN(step)(const rmd_tile_work *work, rmd_observer *observer)
{
    OWN(stage)(work);
    for (uint32_t n = 0; n < work->tile->atoms; n++) {
        const rmd_list_head *head = rmd_cpu_list(work, n);
        rmd_pair_sums sums;
        if (observer) {
            OWN(sum_list)(work, head, true, &sums);
            rmd_observer_add(observer, &work->stepper, head->index, &sums);
        } else {
            OWN(sum_list)(work, head, false, &sums);
        }
        rmd_move_atom(work->physics, &work->stepper, head->index, sums.force);
    }
}

#undef REAL
#undef STAGED
#undef OWN
