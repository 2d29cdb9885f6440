/* The interactions of a run, in the user's units. A potential is one allocation with no pointer in it, so
 * that its bytes can be sent round a ring; free() releases it. */
#ifndef RMD_POTENTIAL_H
#define RMD_POTENTIAL_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RMD_MAX_SPECIES = 64 };

typedef enum { RMD_FORM_LJ, RMD_FORM_TABLE, RMD_FORM_EAM } rmd_form;

/* c[0] + c[1] t + c[2] t^2 + c[3] t^3, for t from 0 to 1. */
typedef struct {
    double c[4];
} rmd_cubic;

/* Cubics on equal intervals: number k, from `first` on, covers x = start + (k + t) step. Past its last piece,
 * a curve keeps the value and the slope of that piece's end, as LAMMPS's do. Several curves may
 * share pieces. */
typedef struct {
    double start, step;
    uint32_t first, count;
} rmd_curve;

/* What an atom of species i feels from one of species j. */
typedef struct {
    double cutoff;
    double epsilon, sigma; /* Lennard-Jones */
    /* A table: the energy and the force -du/dr, on the same intervals of r. A pair nearer than their start
     * has blown up. */
    rmd_curve energy, force;
    /* EAM: `energy` is r phi(r), and `density` is what j adds to the density at i. These two curves of all
     * pairs have the same intervals, from 0, and all pairs have the same cutoff. */
    rmd_curve density;
} rmd_pair;

typedef struct {
    uint64_t bytes; /* of the whole */
    rmd_form form;
    uint32_t species;
    uint32_t cubic_count;
    bool shift, tail;                     /* Lennard-Jones only, and never both */
    double cutoff;                        /* the largest */
    rmd_curve embedding[RMD_MAX_SPECIES]; /* EAM: F(rho), from 0 */
    double last_density;                  /* EAM: past it, F goes on as a straight line */
    /* Then come species x species pairs, and the cubics. */
} rmd_potential;

static inline rmd_pair *rmd_potential_pair(const rmd_potential *potential, uint32_t i, uint32_t j)
{
    return (rmd_pair *)(potential + 1) + (size_t)i * potential->species + j;
}

static inline rmd_cubic *rmd_potential_cubics(const rmd_potential *potential)
{
    return (rmd_cubic *)rmd_potential_pair(potential, potential->species, 0);
}

/* All but the three arguments' fields is zero. On RMD_OK the caller frees *out. */
rmd_status rmd_potential_create(rmd_form form, uint32_t species, uint32_t cubic_count, rmd_potential **out);
/* For `bytes` from a file or a peer: NULL if they are a whole potential whose curves stay within it and whose
 * numbers are finite and sane; else what is wrong. */
const char *rmd_potential_fault(const rmd_potential *potential, size_t bytes);

typedef struct {
    double energy, virial; /* times the volume; the virial is that of one axis */
} rmd_tail;

/* What the pairs past the cutoffs would add in a uniform fluid of so many atoms of each species, as LAMMPS's
 * pair_modify tail has it. 0 without `tail`. */
rmd_tail rmd_potential_tail(const rmd_potential *potential, const double atoms[]);

#endif
