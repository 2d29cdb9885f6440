/* LAMMPS data files, plain or gzip, in the atom styles atomic, charge, molecular and full. */
#ifndef RMD_DATA_H
#define RMD_DATA_H

#include "base/status.h"
#include "md/motif.h"
#include "md/potential.h"

typedef struct {
    rmd_motif motif; /* at least one atom, in the order of their ids; positions as the file has them */
    uint32_t types;  /* declared, but no more than RMD_MAX_SPECIES; no atom has a higher one */
    /* NAN where the file has none. Pairs are [i][j] from 0, for i <= j. */
    double masses[RMD_MAX_SPECIES];
    struct {
        double epsilon, sigma, cutoff;
    } pairs[RMD_MAX_SPECIES][RMD_MAX_SPECIES];
} rmd_data;

/* Any thread. A file that cannot be used is RMD_INPUT, and so is one whose header promises more atoms than
 * `free_bytes` of memory can read. On RMD_OK the caller must rmd_data_free; on failure nothing needs freeing.
 */
rmd_status rmd_data_read(const char *path, uint64_t free_bytes, rmd_data *out);
/* No atoms, one type, and NAN for every parameter. */
void rmd_data_clear(rmd_data *data);
void rmd_data_free(rmd_data *data);

#endif
