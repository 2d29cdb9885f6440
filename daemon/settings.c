#include "daemon/settings.h"

#include "base/log.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static bool is_among(const char *key, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, key, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

static rmd_status add_setting(void *settings, const char *key, const char *text)
{
    static const char *const own[] = {"run.device", "run.threads",      "run.workers", "run.memory",
                                      "ring.*",     "output.directory", NULL};
    if (is_among(key, own))
        return RMD_OK;
    if (strcmp(key, "system.file") == 0)
        text = basename(text);
    return json_object_set_new(settings, key, rmd_json_text(text)) == 0 ? RMD_OK : RMD_NO_MEMORY();
}

rmd_status rmd_settings_of(const rmd_case *c, json_t **out)
{
    *out = json_object();
    return *out ? rmd_case_visit(c, add_setting, *out) : RMD_NO_MEMORY();
}

rmd_status rmd_settings_check_resume(const rmd_case *c, json_t *now, json_t *given, json_t *used)
{
    static const char *const changeable[] = {"run.*", "output.*", "neighbor.every", NULL};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (now, key, value) {
        const char *before = json_string_value(json_object_get(used, key));
        bool kept = strcmp(key, "neighbor.skin") == 0 && json_string_length(value) == 0;
        if (is_among(key, changeable) || kept || !before || strcmp(before, json_string_value(value)) == 0 ||
            json_equal(value, json_object_get(given, key)))
            continue;
        return RMD_FAIL(RMD_INPUT,
                        "%s: %s cannot change in a resume: it was %s, and is now %s. To start a new run from "
                        "these atoms, give the checkpoint as system.file",
                        rmd_case_origin(c, key), key, before[0] ? before : "not given",
                        json_string_length(value) ? json_string_value(value) : "not given");
    }
    return RMD_OK;
}

rmd_status rmd_settings_apply(rmd_case *c, const char *key, const char *text)
{
    char *setting = NULL;
    if (asprintf(&setting, "%s=%s", key, text) < 0)
        return RMD_NO_MEMORY();
    rmd_status status = rmd_case_set(c, setting);
    free(setting);
    return status;
}

rmd_intervals rmd_intervals_of(const rmd_case *c)
{
    return (rmd_intervals){.first_step = c->run.first_step,
                           .thermo = c->output.thermo_every,
                           .dump = c->output.dump_every,
                           .particles = c->output.particles_every,
                           .grid = c->output.grid_every,
                           .profile = c->output.profile_every,
                           .profile_sample =
                               c->output.profile_sample ? c->output.profile_sample : c->neighbor.every};
}
