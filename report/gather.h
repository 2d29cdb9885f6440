/* Reads an output directory into the data that report/page/ draws. It takes no lock and writes nothing, so a
 * run may be using the directory. */
#ifndef RMD_GATHER_H
#define RMD_GATHER_H

#include "formats/sheet.h"

#include <jansson.h>

/* `thermo` is the directory's open thermo.csv. A fault of that file or of the case is a failure. Any other
 * part that cannot be read is left out, with a warning. On RMD_OK the caller owns *out. */
rmd_status rmd_page_gather(const char *directory, rmd_sheet *thermo, json_t **out);

#endif
