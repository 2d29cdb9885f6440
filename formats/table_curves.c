/* From a pair table to cubics on equal intervals. As in LAMMPS, energy and force each have a cubic spline in
 * r: the energy's ends have the slope that the forces give, and the force's have FPRIME or the
 * last secant. */
#include "formats/table.h"

#include "base/log.h"
#include "formats/curves.h"

#include <math.h>
#include <stdlib.h>

enum { ENERGY, FORCE, COLUMNS };
enum { FINEST = 1 << 16 }; /* pieces past which an uneven table is not refined further */

static const double GOOD_ERROR = 1e-6, POOR_ERROR = 1e-4;

typedef struct {
    size_t count;
    const double *x, *y;
    double *slopes;
    double typical; /* the median size of y: a scale that a core of 1e33 does not spoil */
} spline;

typedef struct {
    double value, slope;
} point;

static int compare_reals(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double median_size(const double *values, size_t count, double *scratch)
{
    size_t nonzero = 0;
    for (size_t k = 0; k < count; k++)
        if (values[k] != 0)
            scratch[nonzero++] = fabs(values[k]);
    qsort(scratch, nonzero, sizeof *scratch, compare_reals);
    return nonzero > 0 ? scratch[nonzero / 2] : 1;
}

static double secant(const spline *s, size_t k)
{
    return (s->y[k + 1] - s->y[k]) / (s->x[k + 1] - s->x[k]);
}

/* Between intervals of widths a and b and secants p and q, the curvature is continuous if the slopes m obey
 *   b m[k-1] + 2 (a + b) m[k] + a m[k+1] = 3 (b p + a q).
 * The sweep up leaves m[k] = slopes[k] - coupling[k] m[k+1]. */
static void solve_slopes(spline *s, double first, double last, double *coupling)
{
    s->slopes[0] = first;
    s->slopes[s->count - 1] = last;
    coupling[0] = 0;
    for (size_t k = 1; k + 1 < s->count; k++) {
        double a = s->x[k] - s->x[k - 1], b = s->x[k + 1] - s->x[k];
        double pivot = 2 * (a + b) - b * coupling[k - 1];
        coupling[k] = a / pivot;
        s->slopes[k] = (3 * (b * secant(s, k - 1) + a * secant(s, k)) - b * s->slopes[k - 1]) / pivot;
    }
    for (size_t k = s->count - 2; k > 0; k--)
        s->slopes[k] -= coupling[k] * s->slopes[k + 1];
}

static point cubic_at(rmd_cubic cubic, double t)
{
    const double *c = cubic.c;
    return (point){c[0] + t * (c[1] + t * (c[2] + t * c[3])), c[1] + t * (2 * c[2] + 3 * t * c[3])};
}

static point spline_at(const spline *s, double x)
{
    size_t k = 0;
    for (size_t past = s->count - 1; past - k > 1;) {
        size_t middle = (k + past) / 2;
        *(s->x[middle] <= x ? &k : &past) = middle;
    }
    double width = s->x[k + 1] - s->x[k];
    point at =
        cubic_at(rmd_cubic_between(s->y[k], s->slopes[k] * width, s->y[k + 1], s->slopes[k + 1] * width),
                 (x - s->x[k]) / width);
    return (point){at.value, at.slope / width};
}

static rmd_cubic piece_of(const spline *s, const rmd_curve *curve, double piece)
{
    point from = spline_at(s, curve->start + piece * curve->step);
    point to = spline_at(s, curve->start + (piece + 1) * curve->step);
    return rmd_cubic_between(from.value, from.slope * curve->step, to.value, to.slope * curve->step);
}

/* Only a piece with a knot inside it differs from the spline. The error is relative to the values nearby. */
static double largest_error(const spline *s, const rmd_curve *curve, double cutoff)
{
    double largest = 0;
    for (size_t k = 1; k + 1 < s->count && s->x[k - 1] < cutoff; k++) {
        double position = (s->x[k] - curve->start) / curve->step, piece = floor(position);
        rmd_cubic cubic = piece_of(s, curve, piece);
        double middle = spline_at(s, curve->start + (piece + 0.5) * curve->step).value;
        double error = fmax(fabs(cubic_at(cubic, position - piece).value - s->y[k]),
                            fabs(cubic_at(cubic, 0.5).value - middle));
        /* A spline swings far past its values beside a steep core. */
        double swing = fabs(s->slopes[k]) * (s->x[k + 1] - s->x[k - 1]);
        largest = fmax(largest, error / (s->typical + fabs(s->y[k]) + swing));
    }
    return largest;
}

/* The first try has as many points as the table, so one that is even in r keeps its own knots. */
static rmd_curve choose_intervals(const rmd_table *table, const spline splines[COLUMNS], double cutoff)
{
    rmd_curve curve = {.start = table->r[0]};
    for (size_t pieces = table->count - 1;; pieces *= 2) {
        curve.step = (table->r[table->count - 1] - curve.start) / (double)pieces;
        curve.count = (uint32_t)fmin((double)pieces, floor((cutoff - curve.start) / curve.step) + 1);
        double error = fmax(largest_error(&splines[ENERGY], &curve, cutoff),
                            largest_error(&splines[FORCE], &curve, cutoff));
        if (error > GOOD_ERROR && curve.count < FINEST)
            continue;
        if (error > POOR_ERROR)
            rmd_warn("%s: the distances of %s are so uneven that %u equal intervals follow it only to %.1g",
                     table->path, table->keyword, curve.count, error);
        return curve;
    }
}

/* A force should lie between the secants on its two sides. The margin is for points of inflection, and for
 * energies with few digits. */
static void check_forces(const rmd_table *table, const spline splines[COLUMNS], double cutoff)
{
    size_t misfits = 0, first = 0;
    for (size_t k = 1; k + 1 < table->count && table->r[k] < cutoff; k++) {
        double left = -secant(&splines[ENERGY], k - 1), right = -secant(&splines[ENERGY], k);
        double force = table->force[k], margin = 0.02 * fabs(force) + 0.05 * splines[FORCE].typical;
        if ((force < fmin(left, right) - margin || force > fmax(left, right) + margin) && misfits++ == 0)
            first = k;
    }
    if (misfits > 0)
        rmd_warn("%s: %zu of the %zu forces of %s disagree with the energy's slope, first at r = %g; "
                 "the forces are used as they are, so energy may not be conserved",
                 table->path, misfits, table->count, table->keyword, table->r[first]);
}

static const rmd_cubic *cut(const spline *s, const rmd_curve *curve, rmd_cubic *pieces)
{
    for (uint32_t k = 0; k < curve->count; k++)
        pieces[k] = piece_of(s, curve, k);
    return pieces;
}

static rmd_status store_columns(const char *path, const spline splines[COLUMNS], rmd_potential **potential,
                                rmd_pair *pair)
{
    rmd_cubic *pieces = calloc(pair->energy.count, sizeof *pieces);
    if (!pieces)
        return RMD_NO_MEMORY();
    rmd_status status =
        rmd_curve_store(potential, path, cut(&splines[ENERGY], &pair->energy, pieces), &pair->energy);
    if (status == RMD_OK)
        status = rmd_curve_store(potential, path, cut(&splines[FORCE], &pair->force, pieces), &pair->force);
    free(pieces);
    return status;
}

rmd_status rmd_table_store(const rmd_table *table, rmd_potential **potential, rmd_pair *pair)
{
    size_t count = table->count;
    double *scratch = calloc(3 * count, sizeof *scratch);
    if (!scratch)
        return RMD_NO_MEMORY();
    spline splines[COLUMNS] = {
        {count, table->r, table->energy, scratch + count, median_size(table->energy, count, scratch)},
        {count, table->r, table->force, scratch + 2 * count, median_size(table->force, count, scratch)},
    };
    solve_slopes(&splines[ENERGY], -table->force[0], -table->force[count - 1], scratch);
    solve_slopes(&splines[FORCE], table->force_slopes[0], table->force_slopes[1], scratch);
    check_forces(table, splines, pair->cutoff);

    pair->energy = pair->force = choose_intervals(table, splines, pair->cutoff);
    rmd_status status = store_columns(table->path, splines, potential, pair);
    free(scratch);
    return status;
}
