/* Reading a pass's report: from the kernels' sums to numbers in the user's axes and units. */
#ifndef RMD_REPORT_H
#define RMD_REPORT_H

#include "md/observables.h"

/* Energies are per atom. The tensor runs xx, yy, zz, xy, xz, yz. */
typedef struct {
    double temperature, potential, kinetic, pressure, tensor[6];
} rmd_thermo;

/* What the slices' surveys say about a pass. */
typedef struct {
    rmd_fault fault;    /* the first; 0 for none */
    int64_t fault_step; /* the first step that cannot be trusted */
    int64_t fault_atom;
    double variance;      /* kT / m of the hottest slice */
    double sure_variance; /* the highest that chance alone does not explain */
    double fastest;       /* the largest speed by which an atom outruns its slice's flow */
} rmd_health;

/* Sums over the atoms of a bin or a grid cell, at one step or added over several. */
typedef struct {
    double atoms;
    double freedom; /* for each axis: the atoms less the one that defines the flow */
    double velocity[3];
    double thermal[3]; /* m v^2 about the flow of that step */
    double squares[3]; /* m v^2 */
    double virial[3];  /* 0 in a grid cell */
} rmd_bin;

/* `sums` has RMD_SUMS for each slice. */
rmd_thermo rmd_report_thermo(const rmd_model *model, const rmd_physics *physics, const uint64_t *sums);
/* Of the pass that starts at `step`. */
rmd_health rmd_report_health(const rmd_physics *physics, const uint64_t *report, int64_t step);
/* `index` counts with x running fastest. `values` is RMD_PROFILE_VALUES or RMD_GRID_VALUES. */
rmd_bin rmd_report_bin(const rmd_physics *physics, const rmd_mesh *mesh, const uint64_t *words, int values,
                       size_t index);

#endif
