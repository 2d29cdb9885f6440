/* The profile's samples, added up until their rows are due. */
#ifndef RMD_PROFILE_H
#define RMD_PROFILE_H

#include "daemon/json.h"
#include "formats/case.h"
#include "formats/csv.h"
#include "md/report.h"

#define RMD_PROFILE_HEADER                                                                          \
    "step,position,density,vx,vy,vz,temperature,pxx,pyy,pzz,density_1,temperature_x,temperature_y," \
    "temperature_z"

typedef struct {
    const rmd_box *box;
    rmd_profile_bins bins;
    int64_t samples;
    rmd_bin *sums;
} rmd_profile;

/* `saved` is from rmd_profile_save, or NULL; samples in other bins are dropped. rmd_profile_free must follow.
 */
rmd_status rmd_profile_init(rmd_profile *profile, const rmd_box *box, rmd_profile_bins bins, json_t *saved);
void rmd_profile_add(rmd_profile *profile, const rmd_bin *sample);
/* Writes a row for each bin, and starts the next average. */
rmd_status rmd_profile_write(rmd_profile *profile, int64_t step, rmd_csv *csv);
/* NULL if memory ran out. */
json_t *rmd_profile_save(const rmd_profile *profile);
void rmd_profile_free(rmd_profile *profile);

#endif
