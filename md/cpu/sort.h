/* Phase 0 of one slice on one thread: the two halves of a counting sort. */
#ifndef RMD_CPU_SORT_H
#define RMD_CPU_SORT_H

#include "md/state.h"

void rmd_cpu_count(const rmd_physics *physics, rmd_slot *slots, const rmd_job *job);
void rmd_cpu_sort(const rmd_physics *physics, const rmd_slot *slots, const rmd_job *job);

#endif
