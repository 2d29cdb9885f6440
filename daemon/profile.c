#include "daemon/profile.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

enum { BIN_VALUES = sizeof(rmd_bin) / sizeof(double) };

_Static_assert(BIN_VALUES == 14, "checkpoints hold these values, in this order");

static size_t value_count(const rmd_profile *profile)
{
    return (size_t)profile->bins.bins * BIN_VALUES;
}

rmd_status rmd_profile_init(rmd_profile *profile, const rmd_box *box, rmd_profile_bins bins, json_t *saved)
{
    *profile = (rmd_profile){.box = box, .bins = bins, .sums = calloc((size_t)bins.bins, sizeof(rmd_bin))};
    if (!profile->sums)
        return RMD_NO_MEMORY();
    json_t *sums = json_object_get(saved, "sums");
    if (json_array_size(sums) != value_count(profile) ||
        json_integer_value(json_object_get(saved, "axis")) != bins.axis)
        return RMD_OK;
    profile->samples = json_integer_value(json_object_get(saved, "samples"));
    for (size_t i = 0; i < value_count(profile); i++)
        ((double *)profile->sums)[i] = json_number_value(json_array_get(sums, i));
    return RMD_OK;
}

void rmd_profile_add(rmd_profile *profile, const rmd_bin *sample)
{
    for (size_t i = 0; i < value_count(profile); i++)
        ((double *)profile->sums)[i] += ((const double *)sample)[i];
    profile->samples++;
}

/* Each sample's temperature is about that sample's flow, with one atom's freedom taken off, so bins of any
 * size agree. The pressure is density x kT + virial / V for the same reason. A bin that never held two atoms
 * at once has no temperature, and its pressure takes the velocities as they are. */
static rmd_status write_bin(const rmd_profile *profile, int64_t index, int64_t step, rmd_csv *csv)
{
    const rmd_bin *bin = &profile->sums[index];
    double bins = (double)profile->bins.bins;
    double low = profile->box->low[profile->bins.axis];
    double position = low + ((double)index + 0.5) * (profile->box->high[profile->bins.axis] - low) / bins;
    double volume = (double)profile->samples * rmd_box_volume(profile->box) / bins;
    double v[3];
    double t[3];
    double p[3];
    for (int axis = 0; axis < 3; axis++) {
        v[axis] = bin->atoms > 0 ? bin->velocity[axis] / bin->atoms : NAN;
        t[axis] = bin->freedom > 0 ? bin->thermal[axis] / bin->freedom : NAN;
        p[axis] =
            ((bin->freedom > 0 ? bin->atoms * t[axis] : bin->squares[axis]) + bin->virial[axis]) / volume;
    }
    double density = bin->atoms / volume;
    double row[] = {position, density, v[0], v[1], v[2], (t[0] + t[1] + t[2]) / 3, p[0], p[1],
                    p[2],     density, t[0], t[1], t[2]};
    return rmd_csv_add(csv, step, row, RMD_COUNT_OF(row));
}

rmd_status rmd_profile_write(rmd_profile *profile, int64_t step, rmd_csv *csv)
{
    for (int64_t index = 0; index < profile->bins.bins; index++)
        RMD_TRY(write_bin(profile, index, step, csv));
    memset(profile->sums, 0, value_count(profile) * sizeof(double));
    profile->samples = 0;
    return RMD_OK;
}

json_t *rmd_profile_save(const rmd_profile *profile)
{
    json_t *sums = json_array();
    for (size_t i = 0; sums && profile->samples > 0 && i < value_count(profile); i++) {
        if (json_array_append_new(sums, rmd_json_number(((const double *)profile->sums)[i])) != 0) {
            json_decref(sums);
            return NULL;
        }
    }
    return json_pack("{s:i, s:I, s:o}", "axis", profile->bins.axis, "samples", (json_int_t)profile->samples,
                     "sums", sums);
}

void rmd_profile_free(rmd_profile *profile)
{
    free(profile->sums);
}
