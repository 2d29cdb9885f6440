#include "formats/sheet.h"

#include "base/file.h"
#include "base/log.h"
#include "formats/lines.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_BYTES = 32 * RMD_CSV_COLUMNS };

static rmd_status refuse(const rmd_sheet *sheet, const char *cause)
{
    return RMD_FAIL(RMD_INPUT, "%s:%" PRIu64 ": %s", sheet->path, sheet->line, cause);
}

/* Leaves out the line's end. */
static rmd_status read_line(rmd_sheet *sheet, char *line, int bytes)
{
    sheet->line++;
    sheet->ended = !fgets(line, bytes, sheet->file) || feof(sheet->file);
    if (sheet->ended)
        return ferror(sheet->file) ? rmd_cannot("read", sheet->path) : RMD_OK;
    char *end = strchr(line, '\n');
    if (!end)
        return refuse(sheet, "the line is too long, or is not text");
    *(end > line && end[-1] == '\r' ? end - 1 : end) = '\0';
    return RMD_OK;
}

static bool is_ascii_text(const char *text)
{
    while (isgraph((unsigned char)*text))
        text++;
    return !*text;
}

rmd_status rmd_sheet_open(rmd_sheet *sheet, const char *path, const char *start)
{
    *sheet = (rmd_sheet){.path = path, .file = fopen(path, "re"), .ended = true};
    if (!sheet->file)
        return errno == ENOENT ? RMD_OK : rmd_cannot("read", sheet->path);
    RMD_TRY(read_line(sheet, sheet->header, sizeof sheet->header));
    if (sheet->ended)
        return RMD_OK;
    char *rest = sheet->header + rmd_mark_bytes(sheet->header);
    bool ours = strncmp(rest, start, strlen(start)) == 0 && is_ascii_text(rest);
    while (rest && sheet->columns < RMD_CSV_COLUMNS)
        sheet->names[sheet->columns++] = strsep(&rest, ",");
    return ours && !rest ? RMD_OK : refuse(sheet, "these are not the columns that ringmd writes");
}

rmd_status rmd_sheet_next(rmd_sheet *sheet)
{
    char line[ROW_BYTES];
    if (!sheet->ended)
        RMD_TRY(read_line(sheet, line, sizeof line));
    if (sheet->ended)
        return RMD_OK;
    char *at = NULL;
    size_t count = 1;
    sheet->step = strtoll(line, &at, 10);
    sheet->values[0] = (double)sheet->step;
    bool sound = at > line && sheet->step >= 0;
    for (; sound && *at == ',' && count < sheet->columns; count++) {
        const char *field = at + 1;
        double value = strtod(field, &at);
        sound = isfinite(value);
        sheet->values[count] = at > field ? value : NAN;
    }
    if (!sound || *at || count < sheet->columns)
        return refuse(sheet, "this is not a row with a number for each column");
    return RMD_OK;
}

void rmd_sheet_close(rmd_sheet *sheet)
{
    if (sheet->file)
        (void)fclose(sheet->file);
    sheet->file = NULL;
}
