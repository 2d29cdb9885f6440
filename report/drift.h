/* The least-squares line through a quantity over time, from running sums about the means (Welford), which
 * lose no digits to a large constant part. */
#ifndef RMD_DRIFT_H
#define RMD_DRIFT_H

#include <jansson.h>

/* Starts zeroed. */
typedef struct {
    double count, time, value; /* the last two are means */
    double time_time, time_value, value_value;
} rmd_drift;

void rmd_drift_add(rmd_drift *drift, double time, double value);
/* The line's `slope`, a `time` and a `value` on it, and the root mean square `scatter` about it. JSON's null
 * with fewer than two times, and NULL if memory ran out. */
json_t *rmd_drift_json(const rmd_drift *drift);

#endif
