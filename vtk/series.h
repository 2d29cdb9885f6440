/* A time series of VTK files (.pvd). It grows in place, by one write for each entry, and is whole between
 * them. Its `length` is the bytes before the closing tags, and 0 while there is no file. */
#ifndef RMD_VTK_SERIES_H
#define RMD_VTK_SERIES_H

#include "base/status.h"

#include <stdint.h>

/* Adds an entry, and updates *length. `file` is relative to the series, and needs no escaping in XML. */
rmd_status rmd_vtk_series_add(const char *path, uint64_t *length, double time, const char *file);
/* Takes the series back to an earlier length; at 0 it removes the file. If the file is missing or shorter
 * than that, it warns, removes it and sets *length to 0. */
rmd_status rmd_vtk_series_cut(const char *path, uint64_t *length);

#endif
