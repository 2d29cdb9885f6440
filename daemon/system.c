#include "daemon/system.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "daemon/settings.h"
#include "md/physics.h"

#include <inttypes.h>
#include <string.h>

static const double LEAST_SKIN = 0.1; /* of the cutoff */
static const double ATOMS_IN_GRID_CELL = 1000;

static double first_given(double from_case, double from_file, double otherwise)
{
    return !isnan(from_case) ? from_case : !isnan(from_file) ? from_file : otherwise;
}

/* Cubes as far as the box allows: an edge that is shorter than one gets one cell, and the others fewer. */
static void choose_grid(const rmd_model *model, int64_t grid[3])
{
    double cells = (double)model->atoms / ATOMS_IN_GRID_CELL;
    double edge = 0;
    for (int round = 0; round < 3; round++) {
        double volume = 1;
        double axes = 0;
        for (int axis = 0; axis < 3; axis++) {
            double length = model->box.high[axis] - model->box.low[axis];
            volume *= length > edge ? length : 1;
            axes += length > edge;
        }
        edge = axes > 0 ? pow(volume / cells, 1 / axes) : edge;
    }
    for (int axis = 0; axis < 3; axis++)
        grid[axis] =
            (int64_t)fmin(1e6, fmax(1, round((model->box.high[axis] - model->box.low[axis]) / edge)));
}

void rmd_system_adopt(rmd_system *system, rmd_case *c)
{
    rmd_outline *outline = &system->outline;
    rmd_model *model = &outline->model;
    model->timestep = c->run.timestep;
    model->every = (uint32_t)c->neighbor.every;
    model->precision = c->run.precision;
    c->species.mass = model->mass;
    c->pair.epsilon = model->epsilon;
    c->pair.sigma = model->sigma;
    c->pair.cutoff = model->cutoff;
    c->neighbor.skin = model->skin;
    c->run.first_step = outline->first_step;
    if (c->output.grid[0] == 0)
        choose_grid(model, c->output.grid);
    if (c->output.profile.axis < 0)
        c->output.profile.axis = rmd_cells_make(model).axis[0];
    c->output.profile_sample = rmd_intervals_of(c).profile_sample;
    if (c->output.average_from < 0 && c->run.steps != RMD_FOREVER)
        c->output.average_from = outline->first_step + (c->run.steps - outline->first_step) / 2;
    for (int axis = 0; axis < 3; axis++) {
        model->grid[axis] = (int32_t)c->output.grid[axis];
        model->profile[axis] = axis == c->output.profile.axis ? (int32_t)c->output.profile.bins : 1;
    }
}

static rmd_model make_model(const rmd_case *c, const rmd_atoms *atoms)
{
    const rmd_data *data = &atoms->data;
    rmd_model model = {.box = atoms->box,
                       .atoms = atoms->count,
                       .mass = first_given(c->species.mass, data->mass, 1),
                       .epsilon = first_given(c->pair.epsilon, data->epsilon, 1),
                       .sigma = first_given(c->pair.sigma, data->sigma, 1),
                       .cutoff = first_given(c->pair.cutoff, data->cutoff, c->potential.cutoff),
                       .shift = c->potential.shift,
                       .skin = c->neighbor.skin};
    if (isnan(model.skin)) {
        double temperature = c->system.temperature;
        double variance = isnan(temperature) ? rmd_motif_variance(&data->motif) : temperature / model.mass;
        model.skin = fmax(LEAST_SKIN * model.cutoff,
                          rmd_skin_for(variance, (uint32_t)c->neighbor.every, c->run.timestep));
    }
    if (model.cutoff != c->potential.cutoff && isnan(c->pair.cutoff))
        rmd_warn(
            "%s gives its pairs a cutoff of %s, which holds over potential.cutoff; set pair.1.1.cutoff to "
            "override it",
            c->system.file, rmd_exact(model.cutoff).text);
    return model;
}

static rmd_status check_edges(const rmd_case *c, const rmd_model *model)
{
    double reach = model->cutoff + model->skin;
    for (int axis = 0; axis < 3; axis++) {
        double length = model->box.high[axis] - model->box.low[axis];
        if (model->box.faces[axis][0] == RMD_FACE_PERIODIC && !(length >= reach))
            return RMD_FAIL(
                RMD_INPUT,
                "%s: the box is %.6g long in %c, and a periodic edge needs cutoff + skin = %.6g + "
                "%.6g; system.replicate makes it longer",
                rmd_case_origin(c, c->system.file ? "system.file" : "system.cells"), length, "xyz"[axis],
                model -> cutoff, model -> skin);
    }
    return RMD_OK;
}

static rmd_status count_slices(rmd_system *system, const rmd_case *c)
{
    rmd_outline *outline = &system->outline;
    rmd_cells cells = rmd_cells_make(&outline->model);
    RMD_TRY(rmd_start_create(&system->atoms.recipe, &cells, &system->start));
    outline->slices = (uint32_t)cells.count[0];
    for (uint32_t slice = 0; slice < outline->slices; slice++) {
        outline->counts[slice] = rmd_start_count(system->start, slice);
        if (outline->counts[slice] > RMD_MAX_BLOCK_ATOMS)
            return RMD_FAIL(RMD_INPUT,
                            "%s: a slice of this box would hold %" PRIu64
                            " atoms, and the limit is %d; a longer "
                            "and thinner box has smaller slices",
                            rmd_case_origin(c, c->system.file ? "system.replicate" : "system.cells"),
                            outline->counts[slice], RMD_MAX_BLOCK_ATOMS);
    }
    return RMD_OK;
}

rmd_status rmd_system_create(rmd_system *system, rmd_case *c)
{
    rmd_outline *outline = &system->outline;
    rmd_model *model = &outline->model;
    RMD_TRY(rmd_atoms_load(c, &system->atoms));
    *model = make_model(c, &system->atoms);
    RMD_TRY(check_edges(c, model));
    RMD_TRY(rmd_motif_local_density(&system->atoms.data.motif, model->cutoff + model->skin, &model->density));
    system->atoms.recipe.mass = model->mass;
    outline->step = outline->first_step = c->run.first_step;
    rmd_system_adopt(system, c);
    return count_slices(system, c);
}

rmd_status rmd_system_open(rmd_system *system, const char *path, rmd_damage *damage)
{
    rmd_checkpoint_close(system->checkpoint);
    system->checkpoint = NULL;
    RMD_TRY(rmd_path(system->checkpoint_path, "%s", path));
    RMD_TRY(rmd_checkpoint_open(path, &system->checkpoint, damage));
    const rmd_manifest *manifest = rmd_checkpoint_manifest(system->checkpoint);
    if ((uint32_t)rmd_cells_make(&manifest->model).count[0] != manifest->slices)
        return RMD_FAIL(RMD_INPUT, "%s: its %u slices do not suit its box", path, manifest->slices);
    rmd_outline *outline = &system->outline;
    outline->model = manifest->model;
    outline->epoch = (rmd_epoch){manifest->step, manifest->time};
    outline->step = outline->first_step = manifest->step;
    outline->slices = manifest->slices;
    memcpy(outline->counts, manifest->counts, manifest->slices * sizeof *manifest->counts);
    return RMD_OK;
}

rmd_status rmd_system_make_block(rmd_system *system, rmd_team *team, rmd_block_header *header, void *payload)
{
    if (system->checkpoint) {
        rmd_block_header stored = {.lag = 0};
        rmd_damage damage = {""};
        rmd_status status = rmd_checkpoint_read(system->checkpoint, header->slice, &stored, payload, &damage);
        header->lag = stored.lag;
        return rmd_checkpoint_refuse(system->checkpoint_path, status, &damage);
    }
    header->lag = system->atoms.lag;
    RMD_TRY(rmd_start_fill(system->start, team, header->slice, payload));
    if (header->slice + 1 == header->slices)
        rmd_atoms_free(&system->atoms);
    return RMD_OK;
}

void rmd_system_free(rmd_system *system)
{
    rmd_checkpoint_close(system->checkpoint);
    rmd_start_destroy(system->start);
    rmd_atoms_free(&system->atoms);
}
