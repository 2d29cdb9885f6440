#include "formats/csv.h"

#include "base/file.h"
#include "base/inline.h"
#include "base/log.h"
#include "base/pulse.h"
#include "base/text.h"
#include "formats/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPLACED_SUFFIX ".replaced"

enum { COPY_BYTES = 1 << 14 };

/* For reading too, so that its rows can be had back if it loses its name. */
static rmd_status open_file(rmd_csv *csv)
{
    csv->file = fopen(csv->path, "a+e");
    return csv->file ? RMD_OK : rmd_cannot("write", csv->path);
}

/* Splits a line at its commas. */
static size_t split(char *line, char *fields[RMD_CSV_COLUMNS])
{
    size_t count = 0;
    line[strcspn(line, "\r\n")] = '\0';
    while (line && count < RMD_CSV_COLUMNS)
        fields[count++] = strsep(&line, ",");
    return count;
}

/* Copies the rows that follow `old_header` in a file. */
static void rearrange(const rmd_csv *csv, char *old_header, FILE *from, FILE *to)
{
    char header[RMD_CSV_HEADER_BYTES];
    char *names[RMD_CSV_COLUMNS];
    char *fields[RMD_CSV_COLUMNS];
    size_t sources[RMD_CSV_COLUMNS] = {0};
    snprintf(header, sizeof header, "%s", csv->header);
    size_t count = split(header, names);
    size_t old_count = split(old_header + rmd_mark_bytes(old_header), fields);
    for (size_t i = 0; i < count; i++)
        while (sources[i] < old_count && strcmp(names[i], fields[sources[i]]) != 0)
            sources[i]++;
    fprintf(to, "%s\n", csv->header);
    char *line = NULL;
    size_t room = 0;
    for (uint64_t row = 0; row < csv->rows && getline(&line, &room, from) > 0; row++) {
        size_t found = split(line, fields);
        for (size_t i = 0; i < count; i++)
            fprintf(to, "%s%c", sources[i] < found ? fields[sources[i]] : "0", i + 1 < count ? ',' : '\n');
    }
    free(line);
}

static rmd_status rewrite(rmd_csv *csv, char *old_header, FILE *from)
{
    char draft[PATH_MAX];
    RMD_TRY(rmd_path(draft, "%s" RMD_DRAFT_SUFFIX, csv->path));
    FILE *to = fseeko(from, (off_t)strlen(old_header), SEEK_SET) == 0 ? fopen(draft, "we") : NULL;
    if (!to)
        return rmd_cannot("write", csv->path);
    rearrange(csv, old_header, from, to);
    csv->length = (uint64_t)ftello(to);
    bool failed = ferror(from) || ferror(to);
    if (fclose(to) == 0 && !failed)
        return rmd_draft_publish(csv->path);
    rmd_status status = rmd_cannot("write", csv->path);
    unlink(draft);
    return status;
}

/* Leaves the length 0 if the file has too few rows. */
static rmd_status keep_rows(rmd_csv *csv, FILE *file)
{
    char header[RMD_CSV_HEADER_BYTES + 2];
    uint64_t rows = 0;
    if (!fgets(header, sizeof header, file))
        header[0] = '\0';
    for (int next = 0; rows < csv->rows && (next = getc_unlocked(file)) != EOF;)
        rows += next == '\n';
    if (ferror(file))
        return rmd_cannot("read", csv->path);
    if (rows < csv->rows)
        return RMD_OK;
    if (strncmp(header + rmd_mark_bytes(header), "step,", strlen("step,")) != 0)
        return RMD_FAIL(RMD_INPUT,
                        "%s:1: these are not the columns that ringmd wrote, with plain commas between them. "
                        "Restore the file, or move it away to go on without its rows",
                        csv->path);
    size_t length = strlen(csv->header);
    if (strncmp(header, csv->header, length) != 0 || header[length] != '\n')
        return rewrite(csv, header, file);
    csv->length = (uint64_t)ftello(file);
    return truncate(csv->path, (off_t)csv->length) == 0 ? RMD_OK : rmd_cannot("write", csv->path);
}

rmd_status rmd_csv_open(rmd_csv *csv, const char *directory, const char *name, const char *header,
                        uint64_t rows)
{
    RMD_TRY(rmd_path(csv->path, "%s/%s", directory, name));
    csv->header = header;
    csv->rows = rows;
    FILE *file = rows > 0 ? fopen(csv->path, "re") : NULL;
    if (rows > 0 && !file && errno != ENOENT)
        return rmd_cannot("write", csv->path);
    if (file) {
        rmd_status status = keep_rows(csv, file);
        fclose(file);
        RMD_TRY(status);
        if (csv->length > 0)
            return open_file(csv);
    }
    if (rows > 0)
        rmd_warn("%s is missing or was cut short, so it starts again from the checkpoint's step", csv->path);
    csv->rows = 0;
    return unlink(csv->path) == 0 || errno == ENOENT ? RMD_OK : rmd_cannot("write", csv->path);
}

rmd_status rmd_csv_add(rmd_csv *csv, int64_t step, const double *values, size_t count)
{
    if (!csv->file) {
        RMD_TRY(open_file(csv));
        fprintf(csv->file, "%s\n", csv->header);
    }
    fprintf(csv->file, "%" PRId64, step);
    for (size_t i = 0; i < count; i++)
        fprintf(csv->file, ",%s", isnan(values[i]) ? "" : rmd_exact(values[i]).text);
    fputc('\n', csv->file);
    csv->rows++;
    csv->last.step = step;
    csv->last.count = RMD_MIN(count, RMD_COUNT_OF(csv->last.values));
    memcpy(csv->last.values, values, csv->last.count * sizeof *values);
    return ferror(csv->file) ? rmd_cannot("write", csv->path) : RMD_OK;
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
        return rmd_cannot("write", csv->path);
    csv->length = (uint64_t)info.st_size;
    return RMD_OK;
}

static rmd_status copy_rows(const rmd_csv *csv, rmd_draft *draft)
{
    char bytes[COPY_BYTES];
    for (off_t offset = 0;;) {
        ssize_t count = pread(fileno(csv->file), bytes, sizeof bytes, offset);
        if (count < 0)
            return RMD_FAIL(RMD_MACHINE, "%s was removed or replaced, and its rows cannot be read back: %s",
                            csv->path, strerror(errno));
        if (count == 0)
            return RMD_OK;
        RMD_TRY(rmd_draft_write(draft, bytes, (size_t)count));
        offset += count;
    }
}

rmd_status rmd_csv_reclaim(rmd_csv *csv)
{
    char aside[PATH_MAX];
    rmd_draft draft;
    if (!csv->file || rmd_file_is_at(fileno(csv->file), csv->path))
        return RMD_OK;
    RMD_TRY(rmd_csv_flush(csv, false));
    RMD_TRY(rmd_path(aside, "%s" REPLACED_SUFFIX, csv->path));
    RMD_TRY(rmd_draft_create(&draft, csv->path));
    RMD_TRY(rmd_draft_close(&draft, copy_rows(csv, &draft)));
    bool replaced = rename(csv->path, aside) == 0;
    if (!replaced && errno != ENOENT)
        return rmd_cannot("write", csv->path);
    RMD_TRY(rmd_draft_publish(csv->path));
    if (replaced)
        rmd_warn("%s was replaced while running; its rows are back, and the other file is %s", csv->path,
                 aside);
    else
        rmd_warn("%s was moved or removed while running; its rows are back", csv->path);
    rmd_csv_close(csv);
    return open_file(csv);
}

void rmd_csv_close(rmd_csv *csv)
{
    struct stat info;
    if (!csv->file)
        return;
    __fpurge(csv->file);
    int descriptor = fileno(csv->file);
    if (fstat(descriptor, &info) != 0 ||
        ((uint64_t)info.st_size > csv->length && ftruncate(descriptor, (off_t)csv->length) != 0))
        rmd_warn("%s may end in half a row: %s", csv->path, strerror(errno));
    fclose(csv->file);
    csv->file = NULL;
}
