/* A CSV file of numbers that grows by whole rows. One thread at a time uses a given one. */
#ifndef RMD_CSV_H
#define RMD_CSV_H

#include "base/status.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { RMD_CSV_HEADER_BYTES = 2048, RMD_CSV_COLUMNS = 128 };

typedef struct {
    int64_t step;
    size_t count;
    double values[RMD_CSV_COLUMNS];
} rmd_csv_row;

/* Starts zeroed. */
typedef struct {
    char path[PATH_MAX];
    const char *header;
    uint64_t length; /* of its whole rows; 0 while there is no file */
    uint64_t rows;
    FILE *file;
    rmd_csv_row last; /* the start of the newest row that was added; it has no values before that */
} rmd_csv;

/* Cuts an existing file back to so many `rows`. If it has other columns than `header`, they are matched by
 * name, and new ones get 0; if they do not start with the step, it is refused. If the file is missing or
 * shorter, it warns and starts afresh. The file appears with its first row. `header` is borrowed.
 * rmd_csv_close must follow. */
rmd_status rmd_csv_open(rmd_csv *csv, const char *directory, const char *name, const char *header,
                        uint64_t rows);
/* A row of a step and numbers that read back exactly. NAN leaves a field empty. */
rmd_status rmd_csv_add(rmd_csv *csv, int64_t step, const double *values, size_t count);
/* Hands the new rows to the system and, if `durably`, waits until they are on the disk. */
rmd_status rmd_csv_flush(rmd_csv *csv, bool durably);
/* If the path no longer names the file that the rows went to, puts them all back there, with a warning.
 * Another file in its place becomes PATH.replaced. */
rmd_status rmd_csv_reclaim(rmd_csv *csv);
/* Takes back any rows that were not flushed whole. */
void rmd_csv_close(rmd_csv *csv);

#endif
