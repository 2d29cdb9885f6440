#include "vtk/series.h"

#include "base/file.h"
#include "base/log.h"
#include "base/pulse.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPENING                                                                   \
    "<?xml version=\"1.0\"?>\n"                                                   \
    "<VTKFile type=\"Collection\" version=\"1.0\" byte_order=\"LittleEndian\">\n" \
    "  <Collection>\n"
#define CLOSING "  </Collection>\n</VTKFile>\n"

/* The file is synced because a checkpoint may record its length. */
static rmd_status replace_end(int descriptor, const char *path, uint64_t length, const char *text)
{
    size_t bytes = strlen(text);
    if (lseek(descriptor, (off_t)length, SEEK_SET) < 0)
        return rmd_cannot("seek in", path);
    RMD_TRY(rmd_write_all(descriptor, path, text, bytes));
    if (ftruncate(descriptor, (off_t)(length + bytes)) != 0 || rmd_pulse_fsync(descriptor) != 0)
        return rmd_cannot("write", path);
    return RMD_OK;
}

/* A write that fails may have overwritten the closing tags. They fit where they stood, even on a
 * full disk. */
static void restore_closing(int descriptor, const char *path, uint64_t length)
{
    if (pwrite(descriptor, CLOSING, strlen(CLOSING), (off_t)length) != (ssize_t)strlen(CLOSING) ||
        ftruncate(descriptor, (off_t)(length + strlen(CLOSING))) != 0)
        rmd_warn("%s may lack its closing tags", path);
}

static rmd_status end_with(const char *path, uint64_t length, const char *text)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return rmd_cannot("write", path);
    rmd_status status = replace_end(descriptor, path, length, text);
    if (status != RMD_OK)
        restore_closing(descriptor, path, length);
    if (close(descriptor) != 0 && status == RMD_OK)
        status = rmd_cannot("write", path);
    return status;
}

rmd_status rmd_vtk_series_add(const char *path, uint64_t *length, double time, const char *file)
{
    char *text;
    if (asprintf(&text, "%s    <DataSet timestep=\"%s\" file=\"%s\"/>\n" CLOSING, *length ? "" : OPENING,
                 rmd_exact(time).text, file) < 0)
        return RMD_NO_MEMORY();
    rmd_status status = *length ? end_with(path, *length, text) : rmd_write_file(path, text, strlen(text));
    if (status == RMD_OK)
        *length += strlen(text) - strlen(CLOSING);
    free(text);
    return status;
}

rmd_status rmd_vtk_series_cut(const char *path, uint64_t *length)
{
    if (*length > 0) {
        struct stat file;
        bool found = stat(path, &file) == 0;
        if (!found && errno != ENOENT)
            return rmd_cannot("examine", path);
        if (found && (uint64_t)file.st_size >= *length)
            return end_with(path, *length, CLOSING);
        rmd_warn("%s is %s, so the series starts anew", path, found ? "cut short" : "missing");
        *length = 0;
    }
    return unlink(path) == 0 || errno == ENOENT ? RMD_OK : rmd_cannot("remove", path);
}
