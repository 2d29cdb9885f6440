#include "md/motif.h"

#include "base/log.h"
#include "md/cells.h"

#include <stdlib.h>

rmd_status rmd_lattice_motif(int sites, double spacing, rmd_motif *motif)
{
    static const double fcc[4][3] = {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}};
    static const double bcc[2][3] = {{0, 0, 0}, {0.5, 0.5, 0.5}};
    *motif = (rmd_motif){.high = {spacing, spacing, spacing}, .count = (size_t)sites};
    motif->atoms = calloc(motif->count, sizeof *motif->atoms);
    if (!motif->atoms)
        return RMD_NO_MEMORY();
    for (int site = 0; site < sites; site++) {
        motif->atoms[site] = (rmd_atom){.id = site + 1, .type = 1};
        for (int axis = 0; axis < 3; axis++)
            motif->atoms[site].position[axis] = (0.25 + (sites == 4 ? fcc : bcc)[site][axis]) * spacing;
    }
    return RMD_OK;
}

static int along_axis(const void *left, const void *right, void *axis)
{
    const rmd_atom *a = left;
    const rmd_atom *b = right;
    double from = a->position[*(int *)axis];
    double to = b->position[*(int *)axis];
    return from != to ? (from > to) - (from < to) : (a->id > b->id) - (a->id < b->id);
}

void rmd_motif_sort(rmd_motif *motif, int axis)
{
    qsort_r(motif->atoms, motif->count, sizeof *motif->atoms, along_axis, &axis);
}

int64_t rmd_motif_largest_id(const rmd_motif *motif)
{
    int64_t largest = 0;
    for (size_t i = 0; i < motif->count; i++)
        largest = RMD_MAX(largest, motif->atoms[i].id);
    return largest;
}

double rmd_motif_mean_density(const rmd_motif *motif)
{
    double density = (double)motif->count;
    for (int axis = 0; axis < 3; axis++)
        density /= motif->high[axis] - motif->low[axis];
    return density;
}

rmd_status rmd_motif_local_density(const rmd_motif *motif, double reach, double *density)
{
    enum { MOST_CELLS_ON_AXIS = 160 };
    int32_t count[3];
    for (int axis = 0; axis < 3; axis++)
        count[axis] =
            (int32_t)fmax(1, fmin(MOST_CELLS_ON_AXIS, (motif->high[axis] - motif->low[axis]) / reach));
    size_t cells = (size_t)count[0] * (size_t)count[1] * (size_t)count[2];
    uint32_t *atoms_in = calloc(cells, sizeof *atoms_in);
    if (!atoms_in)
        return RMD_NO_MEMORY();
    double pairs = 0;
    for (const rmd_atom *atom = motif->atoms; atom < motif->atoms + motif->count; atom++) {
        int32_t cell = 0;
        for (int axis = 0; axis < 3; axis++)
            cell = cell * count[axis] + rmd_part_of(atom->position[axis] - motif->low[axis],
                                                    count[axis] / (motif->high[axis] - motif->low[axis]),
                                                    count[axis]);
        pairs += atoms_in[cell]++;
    }
    free(atoms_in);
    double atoms = (double)motif->count;
    *density = rmd_motif_mean_density(motif) * fmax(1, 2 * pairs * (double)cells / (atoms * atoms));
    return RMD_OK;
}
