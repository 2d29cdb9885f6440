/* A section is a line with its keyword, a line of parameters, and rows of index, r, energy and force. */
#include "formats/table.h"

#include "base/inline.h"
#include "formats/curves.h"
#include "formats/potential_file.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { POINTS, EVEN_IN_R, EVEN_IN_SQUARE, BITMAP, FORCE_SLOPES, UNKNOWN } parameter;

typedef struct {
    int64_t points;
    parameter spacing; /* POINTS if the rows give r */
    double range[2], force_slopes[2];
    bool disputed; /* a row's own r has differed from the spacing's */
} parameters;

static parameter parameter_named(const char *word)
{
    static const char *const names[] = {"N", "R", "RSQ", "BITMAP", "FPRIME"};
    for (size_t i = 0; i < RMD_COUNT_OF(names); i++)
        if (strcmp(word, names[i]) == 0)
            return (parameter)i;
    return strcmp(word, "FP") == 0 ? FORCE_SLOPES : UNKNOWN; /* as older files spell it */
}

/* Stops on the section's parameters. Any word may be a keyword, so it is they that show where one stands. */
static rmd_status find_section(rmd_lines *lines, const char *keyword)
{
    char previous[81] = "", others[400] = "";
    bool wanted = false;
    while (!lines->ended) {
        if (lines->count > 1 && *previous && parameter_named(lines->words[0]) != UNKNOWN) {
            if (wanted)
                return RMD_OK;
            size_t used = strlen(others);
            if (snprintf(others + used, sizeof others - used, "%s%s", used ? ", " : "", previous) >=
                (int)(sizeof others - used))
                memcpy(others + sizeof others - sizeof "...", "...", sizeof "...");
        }
        if (lines->count > 0) {
            wanted = keyword && strcmp(lines->words[0], keyword) == 0;
            snprintf(previous, sizeof previous, "%s", lines->words[0]);
        }
        RMD_TRY(rmd_lines_next_filled(lines));
    }
    if (!*others)
        return RMD_FAIL(RMD_INPUT,
                        "%s: this is no LAMMPS pair table: no keyword is followed by a line such as 'N 500'",
                        lines->path);
    if (!keyword)
        return RMD_FAIL(RMD_INPUT, "%s: the pair needs a keyword to choose a section; the file has %s",
                        lines->path, others);
    return RMD_FAIL(RMD_INPUT, "%s: there is no section '%s'; the file has %s", lines->path, keyword, others);
}

static rmd_status read_parameters(const rmd_lines *lines, parameters *out)
{
    *out = (parameters){.spacing = POINTS, .force_slopes = {NAN, NAN}};
    for (size_t word = 0; word < lines->count;) {
        const char *name = lines->words[word++];
        parameter kind = parameter_named(name);
        if (kind == UNKNOWN)
            return RMD_BAD_LINE(lines, "'%.80s' is none of a pair table's parameters N, R, RSQ and FPRIME",
                                name);
        if (kind == BITMAP)
            return RMD_BAD_LINE(lines, "BITMAP tables are not supported; write the table with R or RSQ");
        if (word + (kind == POINTS ? 1 : 2) > lines->count)
            return RMD_BAD_LINE(lines, "%s needs %s", name, kind == POINTS ? "a value" : "two values");
        if (kind == POINTS) {
            RMD_TRY(rmd_lines_integer(lines, word++, "N", 2, RMD_MAX_POINTS, &out->points));
            continue;
        }
        double *values = kind == FORCE_SLOPES ? out->force_slopes : out->range;
        RMD_TRY(rmd_potential_file_real(lines, word++, name, &values[0]));
        RMD_TRY(rmd_potential_file_real(lines, word++, name, &values[1]));
        if (kind != FORCE_SLOPES)
            out->spacing = kind;
    }
    if (out->points == 0)
        return RMD_BAD_LINE(lines, "the parameters lack N, the number of rows");
    if (out->spacing != POINTS && !(0 < out->range[0] && out->range[0] < out->range[1]))
        return RMD_BAD_LINE(lines, "the distances must be positive and rise, not go from %g to %g",
                            out->range[0], out->range[1]);
    return RMD_OK;
}

static double even_distance(const parameters *given, size_t row)
{
    double low = given->range[0], high = given->range[1], part = (double)row / (double)(given->points - 1);
    if (part == 1)
        return high;
    return given->spacing == EVEN_IN_R ? low + (high - low) * part
                                       : sqrt(low * low + (high * high - low * low) * part);
}

/* The margin is for a column with few digits, and a 0 only holds the place. */
static void replace_distance(const rmd_lines *lines, parameters *given, size_t row, double *r)
{
    double even = even_distance(given, row);
    if (!given->disputed && *r != 0 && fabs(*r - even) > 1e-3 * even) {
        given->disputed = true;
        rmd_warn("%s:%" PRIu64 ": the row has r = %g, but %s puts it at %g, which holds", lines->path,
                 lines->number, *r, given->spacing == EVEN_IN_R ? "R" : "RSQ", even);
    }
    *r = even;
}

static bool at_row(const rmd_lines *lines)
{
    return lines->count > 1 && isdigit((unsigned char)lines->words[0][0]);
}

static rmd_status read_row(const rmd_lines *lines, parameters *given, size_t row, rmd_table *table)
{
    if (!at_row(lines))
        return RMD_BAD_LINE(lines, "too few rows: %s has %zu of the %zu that N promises", table->keyword, row,
                            table->count);
    if (lines->count < 4)
        return RMD_BAD_LINE(lines, "a row has 4 columns (index, r, energy and force), not %zu", lines->count);
    RMD_TRY(rmd_potential_file_real(lines, 1, "the distance", &table->r[row]));
    RMD_TRY(rmd_potential_file_real(lines, 2, "the energy", &table->energy[row]));
    RMD_TRY(rmd_potential_file_real(lines, 3, "the force", &table->force[row]));
    if (given->spacing != POINTS)
        replace_distance(lines, given, row, &table->r[row]);
    double before = row > 0 ? table->r[row - 1] : 0;
    if (!(table->r[row] > before) || isinf(table->r[row]))
        return RMD_BAD_LINE(lines, "the distances must be positive and rise, but %g follows %g",
                            table->r[row], before);
    return RMD_OK;
}

static rmd_status read_rows(rmd_lines *lines, parameters *given, rmd_table *table)
{
    /* LAMMPS skips the line after the parameters, whatever it holds. */
    RMD_TRY(rmd_lines_next(lines));
    if (!at_row(lines))
        RMD_TRY(rmd_lines_next_filled(lines));
    for (size_t row = 0; row < table->count; row++) {
        RMD_TRY(read_row(lines, given, row, table));
        RMD_TRY(rmd_lines_next_filled(lines));
    }
    if (at_row(lines) && lines->count >= 4)
        rmd_warn("%s:%" PRIu64 ": %s has more rows than the %zu that N promises; the rest are ignored",
                 lines->path, lines->number, table->keyword, table->count);
    return RMD_OK;
}

static rmd_status read_section(rmd_lines *lines, rmd_units units, rmd_table *table)
{
    double factor;
    parameters given;
    RMD_TRY(rmd_potential_file_begin(lines, units, &factor));
    RMD_TRY(find_section(lines, table->keyword));
    RMD_TRY(read_parameters(lines, &given));
    size_t count = table->count = (size_t)given.points;
    table->r = calloc(3 * count, sizeof *table->r);
    if (!table->r)
        return RMD_NO_MEMORY();
    table->energy = table->r + count;
    table->force = table->energy + count;
    RMD_TRY(read_rows(lines, &given, table));

    factor = isnan(factor) ? 1 : factor;
    for (size_t row = 0; row < count; row++) {
        table->energy[row] *= factor;
        table->force[row] *= factor;
    }
    for (size_t end = 0; end < 2; end++) {
        size_t row = end * (count - 2);
        double secant = (table->force[row + 1] - table->force[row]) / (table->r[row + 1] - table->r[row]);
        table->force_slopes[end] = isnan(given.force_slopes[end]) ? secant : factor * given.force_slopes[end];
    }
    return RMD_OK;
}

rmd_status rmd_table_read(const char *path, const char *keyword, rmd_units units, rmd_table *out)
{
    *out = (rmd_table){.path = path, .keyword = keyword};
    rmd_lines lines;
    RMD_TRY(rmd_lines_open(&lines, path));
    rmd_status status = read_section(&lines, units, out);
    rmd_lines_close(&lines);
    if (status != RMD_OK)
        rmd_table_free(out);
    return status;
}

void rmd_table_free(rmd_table *table)
{
    free(table->r);
    table->r = table->energy = table->force = NULL;
}
