#include "formats/csv.h"

#include "base/file.h"
#include "base/inline.h"
#include "base/log.h"
#include "base/pulse.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static rmd_status cannot_write(const rmd_csv *csv)
{
    return RMD_FAIL(RMD_MACHINE, "cannot write %s: %s", csv->path, strerror(errno));
}

rmd_status rmd_csv_open(rmd_csv *csv, const char *directory, const char *name, const char *header,
                        uint64_t length)
{
    struct stat info;
    RMD_TRY(rmd_path(csv->path, "%s/%s", directory, name));
    csv->header = header;
    if (length > 0 && (stat(csv->path, &info) != 0 || (uint64_t)info.st_size < length)) {
        rmd_warn("%s is missing or was cut short, so it starts again from the checkpoint's step", csv->path);
        length = 0;
    }
    csv->length = length;
    if (length == 0)
        return unlink(csv->path) == 0 || errno == ENOENT ? RMD_OK : cannot_write(csv);
    return truncate(csv->path, (off_t)length) == 0 ? RMD_OK : cannot_write(csv);
}

rmd_status rmd_csv_add(rmd_csv *csv, int64_t step, const double *values, size_t count)
{
    if (!csv->file) {
        csv->file = fopen(csv->path, "ae");
        if (!csv->file)
            return cannot_write(csv);
        if (csv->length == 0)
            fprintf(csv->file, "%s\n", csv->header);
    }
    fprintf(csv->file, "%" PRId64, step);
    for (size_t i = 0; i < count; i++)
        fprintf(csv->file, ",%s", isnan(values[i]) ? "" : rmd_exact(values[i]).text);
    fputc('\n', csv->file);
    csv->last.step = step;
    csv->last.count = RMD_MIN(count, RMD_COUNT_OF(csv->last.values));
    memcpy(csv->last.values, values, csv->last.count * sizeof *values);
    return ferror(csv->file) ? cannot_write(csv) : RMD_OK;
}

rmd_status rmd_csv_flush(rmd_csv *csv, bool durably)
{
    struct stat info;
    if (!csv->file)
        return RMD_OK;
    if (ferror(csv->file)) /* it has been reported, and the file may end in half a row */
        return RMD_MACHINE;
    if (fflush(csv->file) != 0 || fstat(fileno(csv->file), &info) != 0 ||
        (durably && rmd_pulse_fsync(fileno(csv->file)) != 0))
        return cannot_write(csv);
    csv->length = (uint64_t)info.st_size;
    return RMD_OK;
}

void rmd_csv_close(rmd_csv *csv)
{
    if (!csv->file)
        return;
    fclose(csv->file);
    csv->file = NULL;
    if (truncate(csv->path, (off_t)csv->length) != 0)
        rmd_warn("%s may end in half a row: %s", csv->path, strerror(errno));
}
