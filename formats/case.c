/* The life of a case: defaults, then the file, then --set, then the checks. */
#include "formats/case.h"

#include "formats/case_fields.h"
#include "formats/case_read.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `name` is SECTION.KEY, with or without the section's arguments. NULL if there is no such key. */
static const rmd_key *key_named(const char *name)
{
    size_t section_length = strcspn(name, ".");
    const char *last_dot = strrchr(name, '.');
    for (const rmd_key *key = rmd_keys; last_dot && key < rmd_keys + rmd_key_count; key++)
        if (strlen(key->section) == section_length && strncmp(key->section, name, section_length) == 0 &&
            strcmp(key->name, last_dot + 1) == 0)
            return key;
    return NULL;
}

static rmd_status set_defaults(rmd_case *c, const char *path)
{
    c->origins = calloc(1, sizeof *c->origins + rmd_key_count * sizeof c->origins->keys[0]);
    if (!c->origins)
        return RMD_NO_MEMORY();
    c->origins->path = strdup(path);
    if (!c->origins->path)
        return RMD_NO_MEMORY();
    for (size_t i = 0; i < rmd_key_count; i++)
        if (rmd_keys[i].type)
            RMD_TRY(rmd_field_reset(c, &rmd_keys[i]));
    return RMD_OK;
}

/* cases/melt.ini writes to melt.out. */
static rmd_status name_directory(rmd_case *c, const char *path, const char *working_directory)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    size_t length = dot && dot > name ? (size_t)(dot - name) : strlen(name);
    char directory[NAME_MAX + sizeof ".out"];
    snprintf(directory, sizeof directory, "%.*s.out", (int)length, name);
    rmd_setting setting = {key_named("output.directory"), path, working_directory};
    return rmd_field_parse(c, &setting, directory);
}

static rmd_status fill(rmd_case *c, const char *path, const char *const *settings, size_t setting_count)
{
    char working_directory[PATH_MAX];
    if (!getcwd(working_directory, sizeof working_directory))
        return RMD_FAIL(RMD_MACHINE, "cannot find the working directory: %s", strerror(errno));
    RMD_TRY(set_defaults(c, path));
    RMD_TRY(rmd_case_read_file(c));
    for (size_t i = 0; i < setting_count; i++)
        RMD_TRY(rmd_case_read_setting(c, settings[i], working_directory));
    if (!c->output.directory)
        RMD_TRY(name_directory(c, path, working_directory));
    if (isnan(c->potential.cutoff))
        c->potential.cutoff = c->pair.cutoff;
    return rmd_case_check(c);
}

rmd_status rmd_case_load(const char *path, const char *const *settings, size_t setting_count, rmd_case *out)
{
    *out = rmd_blank_case;
    rmd_status status = fill(out, path, settings, setting_count);
    if (status != RMD_OK)
        rmd_case_free(out);
    return status;
}

rmd_status rmd_case_set(rmd_case *c, const char *setting)
{
    RMD_TRY(rmd_case_read_setting(c, setting, "/"));
    return rmd_case_check(c);
}

void rmd_case_free(rmd_case *c)
{
    for (size_t i = 0; i < rmd_key_count; i++) {
        if (rmd_keys[i].type)
            rmd_field_clear(c, &rmd_keys[i]);
        if (c->origins)
            free(c->origins->keys[i].text);
    }
    if (c->origins)
        free(c->origins->path);
    free(c->origins);
    c->origins = NULL;
}

const char *rmd_case_origin(const rmd_case *c, const char *key)
{
    const rmd_key *known = key_named(key);
    const char *origin = known ? c->origins->keys[known - rmd_keys].text : NULL;
    return origin ? origin : c->origins->path;
}

bool rmd_case_is_given(const rmd_case *c, const char *key)
{
    return rmd_case_origin(c, key) != c->origins->path;
}
