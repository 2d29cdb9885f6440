/* Atoms in a box, of which a start state is made of copies: a unit cell, or the content of a file. */
#ifndef RMD_MOTIF_H
#define RMD_MOTIF_H

#include "base/status.h"

#include <stddef.h>
#include <stdint.h>

#define RMD_MAX_ID ((INT64_C(1) << 52) - 1)

typedef struct {
    double position[3], velocity[3];
    int64_t id;       /* 1 to RMD_MAX_ID */
    uint16_t type;    /* from 1 */
    int16_t image[3]; /* box lengths to add to the position to unwrap it */
} rmd_atom;

typedef struct {
    double low[3], high[3];
    rmd_atom *atoms; /* from malloc; on a periodic axis they may lie any distance outside the box */
    size_t count;
} rmd_motif;

/* The sites of a cubic cell: 1 for sc, 2 for bcc, 4 for fcc. The caller frees motif->atoms. */
rmd_status rmd_lattice_motif(int sites, double spacing, rmd_motif *motif);
/* By position along an axis. Ids break ties, so the order of a file's rows leaves no trace. */
void rmd_motif_sort(rmd_motif *motif, int axis);
int64_t rmd_motif_largest_id(const rmd_motif *motif);
double rmd_motif_mean_density(const rmd_motif *motif);
/* The density round the average atom, which in a droplet is far above the mean. The atoms lie in the box. */
rmd_status rmd_motif_local_density(const rmd_motif *motif, double reach, double *density);

#endif
