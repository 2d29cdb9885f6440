/* Atoms in a box, of which a start state is made of copies: a unit cell, or the content of a file. */
#ifndef RMD_MOTIF_H
#define RMD_MOTIF_H

#include <stdbool.h>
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
    bool has_velocities;
} rmd_motif;

#endif
