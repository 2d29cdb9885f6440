/* Rank 0's record of every rank's latest vitals, and what they say about the ring. */
#ifndef RMD_ROLL_H
#define RMD_ROLL_H

#include "base/status.h"
#include "daemon/vitals.h"

/* Starts zeroed. */
typedef struct {
    struct rmd_roll_entry *entries;
    unsigned ranks;
} rmd_roll;

rmd_status rmd_roll_init(rmd_roll *roll, unsigned ranks);
void rmd_roll_enter(rmd_roll *roll, unsigned rank, const rmd_vitals *vitals);
rmd_hindrance rmd_roll_hindrance(const rmd_roll *roll);
/* For which every thread of every rank has only waited. A silent rank is for ring.timeout to deal with, and
 * makes this 0. */
double rmd_roll_idle_seconds(const rmd_roll *roll);
void rmd_roll_free(rmd_roll *roll);

#endif
