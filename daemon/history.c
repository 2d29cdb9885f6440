#include "daemon/history.h"

#include "base/log.h"
#include "config.h"
#include "daemon/settings.h"

rmd_status rmd_history_make(const rmd_case *c, const rmd_outline *outline, json_t *given, json_t *earlier,
                            json_t **out)
{
    json_t *used = NULL;
    rmd_status status = rmd_settings_of(c, &used);
    /* A resume from the run's own case.ini must not make its first case file look changed. */
    given = earlier ? json_object_get(earlier, "given") : given;
    json_t *warnings = earlier ? json_copy(json_object_get(earlier, "warnings")) : json_array();
    *out = json_pack("{s:s, s:O, s:o, s:I, s:I, s:{s:I, s:f}, s:o}", "program", PACKAGE_STRING, "given",
                     given, "used", used, "first_step", (json_int_t)outline->first_step, "average_from",
                     (json_int_t)c->output.average_from, "epoch", "step", (json_int_t)outline->epoch.step,
                     "time", outline->epoch.time, "warnings", warnings);
    return status != RMD_OK || *out ? status : RMD_NO_MEMORY();
}

static bool holds(json_t *array, json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return true;
    return false;
}

json_t *rmd_history_warnings(json_t *history)
{
    enum { MOST_WARNINGS = 100 };
    json_t *warnings = json_object_get(history, "warnings");
    for (size_t i = 0; warnings && rmd_log_warning(i) && json_array_size(warnings) < MOST_WARNINGS; i++) {
        json_t *text = rmd_json_text(rmd_log_warning(i));
        if (!holds(warnings, text) && json_array_append(warnings, text) != 0)
            warnings = NULL;
        json_decref(text);
    }
    return warnings;
}

rmd_status rmd_history_update(json_t *history, json_t *ledger)
{
    bool done = json_object_set_new(history, "ledger", ledger) == 0 && rmd_history_warnings(history);
    return done ? RMD_OK : RMD_NO_MEMORY();
}

json_t *rmd_history_ledger(json_t *history)
{
    return json_object_get(history, "ledger");
}

rmd_status rmd_history_check(json_t *history, const char *path, const rmd_case *c, json_t *given)
{
    json_error_t error;
    if (json_unpack_ex(history, &error, JSON_VALIDATE_ONLY,
                       "{s:{}, s:{}, s:I, s:I, s:{s:I, s:F}, s:[], s:{}}", "given", "used", "first_step",
                       "average_from", "epoch", "step", "time", "warnings", "ledger") != 0)
        return RMD_FAIL(RMD_INPUT, "%s cannot be resumed: its manifest has no whole record of the run (%s)",
                        path, error.text);
    return rmd_settings_check_resume(c, given, json_object_get(history, "given"),
                                     json_object_get(history, "used"));
}

void rmd_history_restore(json_t *history, rmd_case *c, rmd_outline *outline)
{
    json_t *epoch = json_object_get(history, "epoch");
    outline->first_step = json_integer_value(json_object_get(history, "first_step"));
    if (c->run.timestep == outline->model.timestep)
        outline->epoch = (rmd_epoch){json_integer_value(json_object_get(epoch, "step")),
                                     json_number_value(json_object_get(epoch, "time"))};
    if (c->output.average_from < 0)
        c->output.average_from = json_integer_value(json_object_get(history, "average_from"));
}
