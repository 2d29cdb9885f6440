/* Writes a case back as text. */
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

/* The caller frees *text, which is empty if the key has no value. */
static rmd_status value_of(const rmd_case *c, const rmd_key *key, char **text)
{
    char *not_given = NULL;
    RMD_TRY(rmd_field_text(c, key, text));
    rmd_status status = rmd_field_text(&rmd_blank_case, key, &not_given);
    if (status == RMD_OK && !key->preset && strcmp(*text, not_given) == 0)
        (*text)[0] = '\0';
    free(not_given);
    return status;
}

static bool belongs(const rmd_key *key, const rmd_section *section)
{
    return section->support == RMD_WORKS && key->support == RMD_WORKS &&
           strcmp(key->section, section->name) == 0;
}

static rmd_status write_key(const rmd_case *c, const rmd_key *key, const char **heading, FILE *out)
{
    char *value = NULL;
    rmd_status status = value_of(c, key, &value);
    if (status == RMD_OK && value[0])
        write_lines(key, value, heading, out);
    free(value);
    return status;
}

static rmd_status write_sections(const rmd_case *c, FILE *out)
{
    for (const rmd_section *section = rmd_sections; section < rmd_sections + rmd_section_count; section++) {
        const char *heading = section->heading;
        for (const rmd_key *key = rmd_keys; key < rmd_keys + rmd_key_count; key++)
            if (belongs(key, section))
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

rmd_status rmd_case_visit(const rmd_case *c, rmd_case_visitor *visit, void *context)
{
    rmd_status status = RMD_OK;
    for (const rmd_section *section = rmd_sections; section < rmd_sections + rmd_section_count; section++) {
        for (const rmd_key *key = rmd_keys; status == RMD_OK && key < rmd_keys + rmd_key_count; key++) {
            if (!belongs(key, section))
                continue;
            char name[64];
            char *value = NULL;
            snprintf(name, sizeof name, "%s.%s", section->prefix, key->name);
            status = value_of(c, key, &value);
            if (status == RMD_OK)
                status = visit(context, name, value);
            free(value);
        }
    }
    return status;
}
