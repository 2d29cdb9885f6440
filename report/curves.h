/* The report's view of thermo.csv: a curve for each column, and the drift of the conserved energy. */
#ifndef RMD_REPORT_CURVES_H
#define RMD_REPORT_CURVES_H

#include "formats/sheet.h"

#include <jansson.h>

/* What rmd_sheet_open must find. */
#define RMD_THERMO_START "step,time,atoms,temperature,pe,ke,etotal,"

typedef struct {
    uint64_t rows;
    int64_t first_step, last_step;
} rmd_row_range;

/* Reads the sheet to its end. On RMD_OK the caller owns *out, which is JSON's null if there are no rows. */
rmd_status rmd_curves_gather(rmd_sheet *sheet, rmd_row_range *extent, json_t **out);

#endif
