/* Reads a table that formats/csv.h wrote, or is still writing, a row at a time. */
#ifndef RMD_SHEET_H
#define RMD_SHEET_H

#include "formats/csv.h"

typedef struct {
    const char *path;
    FILE *file; /* NULL if there is no such file, which reads as a table with no rows */
    uint64_t line;
    char header[RMD_CSV_HEADER_BYTES + 2];
    const char *names[RMD_CSV_COLUMNS];
    size_t columns;
    bool ended;
    int64_t step;                   /* of the present row */
    double values[RMD_CSV_COLUMNS]; /* of the present row, the step included; NAN for an empty field */
} rmd_sheet;

/* Refuses a header that does not begin with `start`. Borrows `path`. The sheet must not move, and
 * rmd_sheet_close must follow, even after a failure. */
rmd_status rmd_sheet_open(rmd_sheet *sheet, const char *path, const char *start);
/* Moves to the next row, or sets `ended`. A last row that is not whole yet is left out. */
rmd_status rmd_sheet_next(rmd_sheet *sheet);
void rmd_sheet_close(rmd_sheet *sheet);

#endif
