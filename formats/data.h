/* LAMMPS data files, plain or gzip, in the atom styles atomic, charge, molecular and full. */
#ifndef RMD_DATA_H
#define RMD_DATA_H

#include "base/status.h"
#include "md/motif.h"

typedef struct {
    rmd_motif motif; /* at least one atom, in the order of their ids; positions as the file has them */
    double mass, epsilon, sigma, cutoff; /* NAN where the file has none */
} rmd_data;

/* Any thread. A file that cannot be used is RMD_INPUT. On RMD_OK the caller must rmd_data_free; on failure
 * nothing needs freeing. */
rmd_status rmd_data_read(const char *path, rmd_data *out);
void rmd_data_free(rmd_data *data);

#endif
