/* Puts the page together: report/page/, the plotting library and the data. */
#ifndef RMD_HTML_H
#define RMD_HTML_H

#include "base/file.h"

#include <jansson.h>

rmd_status rmd_html_write(rmd_draft *draft, const json_t *data);

#endif
