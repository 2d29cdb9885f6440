/* Rows are averaged in blocks of 1, 2, 4 and more. Once blocks are long against the correlation time their
 * means are independent, and the error that they give stops growing (Flyvbjerg and Petersen, J. Chem. Phys.
 * 91, 461). Of n rows, the first blocks with B^3 > 2 n (e_B / e_1)^4 are taken, where e_B is the error from
 * blocks of B (Lee and others, Phys. Rev. E 83, 066706). */
#include "daemon/means.h"

#include "base/log.h"
#include "formats/csv.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LEVELS = 48, MOST_COLUMNS = 64, UNAVERAGED_COLUMNS = 2, LEAST_BLOCKS = 4 };

/* The blocks of one length. */
typedef struct {
    uint64_t count;
    double mean, scatter; /* the sum of squares about the mean */
    double last;
} level;

typedef struct {
    const char *name;
    level levels[LEVELS];
} column;

static void add(column *series, double value)
{
    for (level *at = series->levels; at < series->levels + LEVELS; at++) {
        double step = value - at->mean;
        at->mean += step / (double)++at->count;
        at->scatter += step * (value - at->mean);
        if (at->count % 2) {
            at->last = value;
            return;
        }
        value = 0.5 * (at->last + value);
    }
}

static double error_of(const level *at)
{
    return sqrt(at->scatter / (double)at->count / ((double)at->count - 1));
}

/* A series that is too short for the rule gets the largest error that it shows, and is not `converged`. */
static json_t *describe(const column *series)
{
    const level *rows = series->levels;
    double error = rows->count > 1 ? error_of(rows) : NAN;
    bool converged = error == 0;
    for (int i = 1; !converged && i < LEVELS && rows[i].count >= LEAST_BLOCKS; i++) {
        converged = ldexp(1, 3 * i) > 2 * (double)rows->count * pow(error_of(&rows[i]) / error_of(rows), 4);
        error = fmax(error, error_of(&rows[i]));
    }
    return json_pack("{s:o, s:o, s:I, s:b}", "mean", rmd_json_number(rows->mean), "error",
                     rmd_json_number(error), "samples", (json_int_t)rows->count, "converged", converged);
}

static size_t name_columns(char *header, column *columns)
{
    size_t count = 0;
    for (char *name; count < MOST_COLUMNS && (name = strsep(&header, ",\n")) && name[0];)
        columns[count++].name = name;
    return count;
}

static void add_rows(FILE *file, int64_t first_step, column *columns, size_t count)
{
    char *line = NULL;
    size_t room = 0;
    /* A write that failed may have left half a row. */
    while (getline(&line, &room, file) > 0 && strchr(line, '\n')) {
        char *rest = line;
        for (size_t i = 0; strtoll(line, NULL, 10) >= first_step && rest && i < count; i++)
            add(&columns[i], strtod(strsep(&rest, ","), NULL));
    }
    free(line);
}

rmd_status rmd_means_of(const char *path, int64_t first_step, json_t **out)
{
    char header[RMD_CSV_HEADER_BYTES] = "";
    column *columns = calloc(MOST_COLUMNS, sizeof *columns);
    *out = json_object();
    rmd_status status = columns && *out ? RMD_OK : RMD_NO_MEMORY();
    FILE *file = status == RMD_OK ? fopen(path, "re") : NULL;
    size_t count = file && fgets(header, sizeof header, file) ? name_columns(header, columns) : 0;
    if (count > 0)
        add_rows(file, first_step, columns, count);
    if (status == RMD_OK && (file ? ferror(file) : errno != ENOENT))
        status = RMD_FAIL(RMD_MACHINE, "cannot read %s: %s", path, strerror(errno));
    for (size_t i = UNAVERAGED_COLUMNS; status == RMD_OK && i < count && columns[i].levels[0].count > 0; i++)
        if (json_object_set_new(*out, columns[i].name, describe(&columns[i])) != 0)
            status = RMD_NO_MEMORY();
    if (file)
        fclose(file);
    free(columns);
    return status;
}
