#include "daemon/ledger.h"

#include "base/log.h"
#include "daemon/directory.h"
#include "vtk/series.h"

#include <inttypes.h>

static uint64_t saved_length(json_t *saved, const char *name)
{
    return (uint64_t)json_integer_value(json_object_get(json_object_get(saved, "lengths"), name));
}

static rmd_status cut_series(const rmd_ledger *ledger, const char *name, json_t *saved, uint64_t *length)
{
    char path[PATH_MAX];
    *length = saved_length(saved, name);
    RMD_TRY(rmd_path(path, "%s/%s", ledger->directory, name));
    return rmd_vtk_series_cut(path, length);
}

rmd_status rmd_ledger_open(rmd_ledger *ledger, const rmd_case *c, const rmd_outline *outline, json_t *saved)
{
    const char *directory = ledger->directory = c->output.directory;
    ledger->outline = outline;
    RMD_TRY(rmd_csv_open(&ledger->thermo, directory, RMD_THERMO_FILE, RMD_THERMO_HEADER,
                         saved_length(saved, RMD_THERMO_FILE)));
    RMD_TRY(rmd_csv_open(&ledger->profile_rows, directory, RMD_PROFILE_FILE, RMD_PROFILE_HEADER,
                         saved_length(saved, RMD_PROFILE_FILE)));
    RMD_TRY(cut_series(ledger, RMD_PARTICLES_SERIES, saved, &ledger->particles_length));
    RMD_TRY(cut_series(ledger, RMD_GRID_SERIES, saved, &ledger->grid_length));
    json_t *samples = c->output.profile_every > 0 ? json_object_get(saved, "profile") : NULL;
    return rmd_profile_init(&ledger->profile, &outline->model.box, c->output.profile, samples);
}

static rmd_status add_thermo(rmd_ledger *ledger, int64_t step, const rmd_thermo *thermo)
{
    const double *p = thermo->tensor;
    double row[] = {rmd_time_at(ledger->outline, step),
                    (double)ledger->outline->model.atoms,
                    thermo->temperature,
                    thermo->potential,
                    thermo->kinetic,
                    thermo->potential + thermo->kinetic,
                    thermo->pressure,
                    p[0],
                    p[1],
                    p[2],
                    p[3],
                    p[4],
                    p[5]};
    for (size_t i = 0; i < RMD_COUNT_OF(row); i++)
        if (!isfinite(row[i]))
            return RMD_FAIL(RMD_BLOWUP,
                            "the energy or the pressure at step %" PRId64 " is not finite; atoms overlap",
                            step);
    return rmd_csv_add(&ledger->thermo, step, row, RMD_COUNT_OF(row));
}

static rmd_status publish(const rmd_ledger *ledger, rmd_folder folder, int64_t step)
{
    char path[PATH_MAX];
    RMD_TRY(rmd_path(path, "%s/%s", ledger->directory, rmd_entry_at(folder, step).text));
    return rmd_draft_publish(path);
}

static rmd_status publish_in_series(const rmd_ledger *ledger, rmd_folder folder, int64_t step,
                                    const char *series, uint64_t *length)
{
    char path[PATH_MAX];
    RMD_TRY(publish(ledger, folder, step));
    RMD_TRY(rmd_path(path, "%s/%s", ledger->directory, series));
    return rmd_vtk_series_add(path, length, rmd_time_at(ledger->outline, step),
                              rmd_entry_at(folder, step).text);
}

static rmd_status enter_step(rmd_ledger *ledger, int64_t step, unsigned due, const void **next)
{
    if (due & RMD_DUE_THERMO) {
        const rmd_thermo *thermo = *next;
        *next = thermo + 1;
        RMD_TRY(add_thermo(ledger, step, thermo));
    }
    if (due & RMD_DUE_SAMPLE) {
        const rmd_bin *sample = *next;
        *next = sample + ledger->profile.bins.bins;
        rmd_profile_add(&ledger->profile, sample);
    }
    if (due & RMD_DUE_PROFILE)
        RMD_TRY(rmd_profile_write(&ledger->profile, step, &ledger->profile_rows));
    if (due & RMD_DUE_DUMP)
        RMD_TRY(publish(ledger, RMD_DUMPS, step));
    if (due & RMD_DUE_PARTICLES)
        RMD_TRY(
            publish_in_series(ledger, RMD_PARTICLES, step, RMD_PARTICLES_SERIES, &ledger->particles_length));
    if (due & RMD_DUE_GRID)
        RMD_TRY(publish_in_series(ledger, RMD_GRIDS, step, RMD_GRID_SERIES, &ledger->grid_length));
    if (due & RMD_DUE_THERMO)
        RMD_TRY(rmd_csv_flush(&ledger->thermo, false));
    return due & RMD_DUE_PROFILE ? rmd_csv_flush(&ledger->profile_rows, false) : RMD_OK;
}

rmd_status rmd_ledger_enter(rmd_ledger *ledger, const rmd_digest *digest)
{
    const void *next = digest + 1;
    for (int64_t step = digest->pass.step; step < digest->trusted_until; step++)
        RMD_TRY(enter_step(ledger, step, rmd_due(&digest->pass, step), &next));
    return RMD_OK;
}

rmd_status rmd_ledger_sync(rmd_ledger *ledger)
{
    RMD_TRY(rmd_csv_flush(&ledger->thermo, true));
    return rmd_csv_flush(&ledger->profile_rows, true);
}

rmd_status rmd_ledger_save(rmd_ledger *ledger, json_t **saved)
{
    RMD_TRY(rmd_ledger_sync(ledger));
    *saved = json_pack("{s:{s:I, s:I, s:I, s:I}, s:o}", "lengths", RMD_THERMO_FILE,
                       (json_int_t)ledger->thermo.length, RMD_PROFILE_FILE,
                       (json_int_t)ledger->profile_rows.length, RMD_PARTICLES_SERIES,
                       (json_int_t)ledger->particles_length, RMD_GRID_SERIES, (json_int_t)ledger->grid_length,
                       "profile", rmd_profile_save(&ledger->profile));
    return *saved ? RMD_OK : RMD_NO_MEMORY();
}

void rmd_ledger_close(rmd_ledger *ledger)
{
    rmd_csv_close(&ledger->thermo);
    rmd_csv_close(&ledger->profile_rows);
    rmd_profile_free(&ledger->profile);
}
