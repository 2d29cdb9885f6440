/* The report's view of profile.csv: profiles spread evenly over the run, the newest, and a mean. */
#ifndef RMD_PROFILES_H
#define RMD_PROFILES_H

#include "base/status.h"

#include <jansson.h>
#include <stdint.h>

/* Takes the steps that have a row for each of the `bins`. The mean is of those whose samples all come after
 * `average_from`. On RMD_OK the caller owns *out, which is JSON's null if there is no profile. */
rmd_status rmd_profiles_gather(const char *path, int64_t bins, int64_t average_from, json_t **out);

#endif
