/* The start state: copies of a motif, made slice by slice so that nothing is ever as large as the box. */
#ifndef RMD_START_H
#define RMD_START_H

#include "base/status.h"
#include "base/team.h"
#include "md/cells.h"
#include "md/motif.h"

/* Copies are numbered as in LAMMPS's replicate: x runs fastest, and each raises the ids by the motif's
 * largest. An atom belongs to the copy that its image counts point back to. */
typedef struct {
    rmd_motif *motif; /* its atoms lie in its box; they are reordered */
    int64_t copies[3];
    double shift[3];    /* moves the motif's box to the first copy's place */
    bool forgets[3];    /* image counts: on an axis that has gained vacuum they mean nothing */
    double temperature; /* to draw velocities at; NAN keeps the motif's */
    double mass;
    int64_t seed;
} rmd_recipe;

typedef struct rmd_start rmd_start;

/* kT / m of the motif's own velocities, about their mean. */
double rmd_motif_variance(const rmd_motif *motif);

/* Borrows the recipe's motif. It takes time and memory as the motif does, not as the box. The caller owns
 * *out. */
rmd_status rmd_start_create(const rmd_recipe *recipe, const rmd_cells *cells, rmd_start **out);
uint64_t rmd_start_count(const rmd_start *start, uint32_t slice);
/* Fills a payload of rmd_start_count atoms. Drawn velocities have exactly the temperature and no net
 * momentum, for which the first call looks through the whole box. */
rmd_status rmd_start_fill(rmd_start *start, rmd_team *team, uint32_t slice, void *payload);
void rmd_start_destroy(rmd_start *start); /* accepts NULL */

#endif
