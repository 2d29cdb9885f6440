/* From the case's [system] to a motif, the recipe for its copies, and the box. */
#ifndef RMD_ATOMS_H
#define RMD_ATOMS_H

#include "formats/case.h"
#include "formats/data.h"
#include "md/recipe.h"

typedef struct {
    rmd_data data; /* a lattice and a checkpoint give only its motif and types */
    double lag;    /* by which the motif's velocities trail */
    rmd_recipe recipe;
    rmd_box box;
    struct {
        double mass, epsilon, sigma;
    } earlier; /* of species 1 in the run that wrote a checkpoint; else 0 */
} rmd_atoms;

/* Leaves out the recipe's fills. rmd_atoms_free must follow, even after a failure; *atoms must not move. */
rmd_status rmd_atoms_load(const rmd_case *c, rmd_atoms *atoms);
void rmd_atoms_free(rmd_atoms *atoms); /* accepts a zeroed one */

#endif
