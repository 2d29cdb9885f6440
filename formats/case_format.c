/* Writes a case back as a case file. */
#include "formats/case.h"

#include "formats/case_fields.h"

#include <stdlib.h>
#include <string.h>

/* Writes *heading first, unless it is NULL, and then makes it NULL. Changes `value`. */
static void write_lines(const rmd_key *key, char *value, const char **heading, FILE *out)
{
    if (*heading)
        fprintf(out, "%s[%s]\n", ftell(out) > 0 ? "\n" : "", *heading);
    *heading = NULL;
    char *rest;
    for (const char *line = strtok_r(value, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        fprintf(out, "%s = %s\n", key->name, line);
}

static rmd_status write_key(const rmd_case *c, const rmd_key *key, const char **heading, FILE *out)
{
    char *value = NULL, *not_given = NULL;
    rmd_status status = rmd_field_text(c, key, &value);
    if (status == RMD_OK)
        status = rmd_field_text(&rmd_blank_case, key, &not_given);
    if (status == RMD_OK && (key->preset || strcmp(value, not_given) != 0))
        write_lines(key, value, heading, out);
    free(not_given);
    free(value);
    return status;
}

static rmd_status write_sections(const rmd_case *c, FILE *out)
{
    for (const rmd_section *section = rmd_sections; section < rmd_sections + rmd_section_count; section++) {
        const char *heading = section->heading;
        for (const rmd_key *key = rmd_keys; key < rmd_keys + rmd_key_count; key++)
            if (section->support == RMD_WORKS && key->support == RMD_WORKS &&
                strcmp(key->section, section->name) == 0)
                RMD_TRY(write_key(c, key, &heading, out));
    }
    return RMD_OK;
}

rmd_status rmd_case_format(const rmd_case *c, char **text)
{
    size_t length;
    *text = NULL;
    FILE *out = open_memstream(text, &length);
    if (!out)
        return RMD_NO_MEMORY();
    rmd_status status = write_sections(c, out);
    RMD_TRY(rmd_close_text(out, text));
    if (status != RMD_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}
