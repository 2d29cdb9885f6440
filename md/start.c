#include "md/start.h"

#include "base/log.h"
#include "blocks/block.h"

#include <Random123/philox.h>
#include <stdlib.h>

enum { TASK_ATOMS = 16384, VELOCITY_STREAM = 1 };

/* The motif's atoms from `first` to before `end`, in every copy at one place along the stream axis. */
typedef struct {
    int64_t copy;
    size_t first, end;
} layer;

typedef struct {
    double velocity[3], squares;
} moments;

struct rmd_start {
    rmd_recipe recipe;
    rmd_cells cells;
    int64_t id_step;
    bool scaled;
    double drift[3], scale; /* drawn velocities become (v - drift) scale */
};

/* One slice's atoms, numbered through its layers, shared out among tasks. */
typedef struct {
    const rmd_start *start;
    uint32_t slice;
    uint64_t count;
    void *payload;  /* to fill; or NULL, to add up */
    moments *parts; /* one for each task */
} errand;

static void add_moments(moments *sum, const double velocity[3], double squares)
{
    for (int axis = 0; axis < 3; axis++)
        sum->velocity[axis] += velocity[axis];
    sum->squares += squares;
}

static double squared(const double v[3])
{
    return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

static double variance_of(const moments *sum, double atoms)
{
    return atoms > 1 ? fmax(0, sum->squares - squared(sum->velocity) / atoms) / (3 * atoms - 3) : 0;
}

double rmd_motif_variance(const rmd_motif *motif)
{
    moments sum = {.squares = 0};
    for (size_t i = 0; i < motif->count; i++)
        add_moments(&sum, motif->atoms[i].velocity, squared(motif->atoms[i].velocity));
    return variance_of(&sum, (double)motif->count);
}

/* Three standard normal numbers (Box and Muller), from the seed and the id alone. */
static void draw(int64_t seed, int64_t id, double normal[3])
{
    philox4x64_ctr_t counter = {{(uint64_t)id, 0, 0, 0}};
    philox4x64_key_t key = {{(uint64_t)seed, VELOCITY_STREAM}};
    philox4x64_ctr_t bits = philox4x64(counter, key);
    double uniform[4];
    for (int i = 0; i < 4; i++)
        uniform[i] = ((double)(int64_t)(bits.v[i] >> 12) + 0.5) * 0x1p-52;
    double radius = sqrt(-2 * log(uniform[0]));
    normal[0] = radius * cos(2 * M_PI * uniform[1]);
    normal[1] = radius * sin(2 * M_PI * uniform[1]);
    normal[2] = sqrt(-2 * log(uniform[2])) * cos(2 * M_PI * uniform[3]);
}

static double coordinate_of(const rmd_recipe *recipe, size_t atom, int axis, int64_t copy)
{
    const rmd_motif *motif = recipe->motif;
    return motif->atoms[atom].position[axis] +
           (recipe->shift[axis] + (double)copy * (motif->high[axis] - motif->low[axis]));
}

/* The first of the motif's atoms that lies in `slice` or beyond, in this copy. */
static size_t first_from(const rmd_start *start, int64_t copy, int32_t slice)
{
    size_t low = 0;
    size_t high = start->recipe.motif->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (rmd_cell_of(&start->cells, 0, coordinate_of(&start->recipe, middle, start->cells.axis[0], copy)) <
            slice)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The copy along the stream axis in which a slice starts, give or take one. */
static int64_t copy_near(const rmd_start *start, uint32_t slice)
{
    const rmd_recipe *recipe = &start->recipe;
    int axis = start->cells.axis[0];
    double offset =
        start->cells.low[0] + slice * start->cells.width[0] - recipe->motif->low[axis] - recipe->shift[axis];
    double copy = offset / (recipe->motif->high[axis] - recipe->motif->low[axis]);
    return (int64_t)fmax(0, fmin(copy, (double)recipe->copies[axis]));
}

static layer no_layer_yet(const rmd_start *start, uint32_t slice)
{
    return (layer){.copy = RMD_MAX(copy_near(start, slice) - 1, 0) - 1};
}

/* Moves on to the slice's next layer, which may be empty, and gives its atoms. False after the last. */
static bool next_layer(const rmd_start *start, uint32_t slice, layer *at, uint64_t *atoms)
{
    const int64_t *copies = start->recipe.copies;
    const uint8_t *axis = start->cells.axis;
    if (++at->copy >= RMD_MIN(copy_near(start, slice + 1) + 2, copies[axis[0]]))
        return false;
    at->first = first_from(start, at->copy, (int32_t)slice);
    at->end = first_from(start, at->copy, (int32_t)slice + 1);
    *atoms = (at->end - at->first) * (uint64_t)(copies[axis[1]] * copies[axis[2]]);
    return true;
}

uint64_t rmd_start_count(const rmd_start *start, uint32_t slice)
{
    uint64_t count = 0;
    uint64_t atoms = 0;
    for (layer at = no_layer_yet(start, slice); next_layer(start, slice, &at, &atoms);)
        count += atoms;
    return count;
}

/* The n-th atom of a layer. Drawn velocities are not yet scaled. */
static rmd_atom make_atom(const rmd_start *start, const layer *at, uint64_t n)
{
    const rmd_recipe *recipe = &start->recipe;
    const uint8_t *axes = start->cells.axis;
    size_t index = at->first + n % (at->end - at->first);
    int64_t across = (int64_t)(n / (at->end - at->first));
    int64_t copy[3];
    copy[axes[0]] = at->copy;
    copy[axes[1]] = across / recipe->copies[axes[2]];
    copy[axes[2]] = across % recipe->copies[axes[2]];
    rmd_atom atom = recipe->motif->atoms[index];
    int64_t home = 0;
    for (int axis = 2; axis >= 0; axis--) {
        int64_t copies = recipe->copies[axis];
        int64_t image = atom.image[axis];
        int64_t from = image == 0 ? copy[axis] : ((copy[axis] - image) % copies + copies) % copies;
        atom.position[axis] = coordinate_of(recipe, index, axis, copy[axis]);
        atom.image[axis] =
            (int16_t)(image == 0 || recipe->forgets[axis] ? 0 : (from + image - copy[axis]) / copies);
        home = home * copies + from;
    }
    atom.id += home * start->id_step;
    if (!isnan(recipe->temperature))
        draw(recipe->seed, atom.id, atom.velocity);
    return atom;
}

static void store_atom(const errand *job, uint64_t index, const rmd_atom *atom)
{
    const rmd_start *start = job->start;
    for (int axis = 0; axis < 3; axis++) {
        double *positions = rmd_field_array(job->payload, job->count, RMD_FIELD_POSITION + axis);
        double *velocities = rmd_field_array(job->payload, job->count, RMD_FIELD_VELOCITY + axis);
        positions[index] = atom->position[axis];
        velocities[index] = (atom->velocity[axis] - start->drift[axis]) * start->scale;
    }
    ((int64_t *)rmd_field_array(job->payload, job->count, RMD_FIELD_ID))[index] = atom->id;
    ((rmd_tag *)rmd_field_array(job->payload, job->count, RMD_FIELD_TAG))[index] =
        (rmd_tag){atom->type, {atom->image[0], atom->image[1], atom->image[2]}};
}

static void run_task(void *context, size_t task, unsigned member)
{
    const errand *job = context;
    uint64_t index = task * TASK_ATOMS;
    uint64_t end = RMD_MIN(index + TASK_ATOMS, job->count);
    uint64_t before = 0;
    uint64_t atoms = 0;
    moments sum = {.squares = 0};
    for (layer at = no_layer_yet(job->start, job->slice);
         index < end && next_layer(job->start, job->slice, &at, &atoms); before += atoms) {
        for (; index < RMD_MIN(end, before + atoms); index++) {
            rmd_atom atom = make_atom(job->start, &at, index - before);
            if (job->payload)
                store_atom(job, index, &atom);
            else
                add_moments(&sum, atom.velocity, squared(atom.velocity));
        }
    }
    if (!job->payload)
        job->parts[task] = sum;
}

static rmd_status find_scale(rmd_start *start, rmd_team *team)
{
    moments sum = {.squares = 0};
    double atoms = 0;
    for (uint32_t slice = 0; slice < (uint32_t)start->cells.count[0]; slice++) {
        errand job = {.start = start, .slice = slice, .count = rmd_start_count(start, slice)};
        size_t tasks = RMD_CEIL_DIV(job.count, TASK_ATOMS);
        job.parts = calloc(tasks + 1, sizeof *job.parts);
        if (!job.parts)
            return RMD_NO_MEMORY();
        rmd_team_run(team, tasks, run_task, &job);
        for (size_t task = 0; task < tasks; task++)
            add_moments(&sum, job.parts[task].velocity, job.parts[task].squares);
        free(job.parts);
        atoms += (double)job.count;
    }
    double variance = variance_of(&sum, atoms);
    for (int axis = 0; axis < 3; axis++)
        start->drift[axis] = sum.velocity[axis] / atoms;
    start->scale = variance > 0 ? sqrt(start->recipe.temperature / start->recipe.mass / variance) : 0;
    start->scaled = true;
    return RMD_OK;
}

rmd_status rmd_start_fill(rmd_start *start, rmd_team *team, uint32_t slice, void *payload)
{
    if (!start->scaled)
        RMD_TRY(find_scale(start, team));
    errand job = {.start = start, .slice = slice, .count = rmd_start_count(start, slice), .payload = payload};
    rmd_team_run(team, RMD_CEIL_DIV(job.count, TASK_ATOMS), run_task, &job);
    return RMD_OK;
}

/* Ids break ties, so the order of a file's rows leaves no trace. */
static int along_axis(const void *left, const void *right, void *axis)
{
    const rmd_atom *a = left;
    const rmd_atom *b = right;
    double from = a->position[*(uint8_t *)axis];
    double to = b->position[*(uint8_t *)axis];
    return from != to ? (from > to) - (from < to) : (a->id > b->id) - (a->id < b->id);
}

rmd_status rmd_start_create(const rmd_recipe *recipe, const rmd_cells *cells, rmd_start **out)
{
    rmd_start *start = *out = malloc(sizeof *start);
    if (!start)
        return RMD_NO_MEMORY();
    rmd_motif *motif = recipe->motif;
    *start = (rmd_start){.recipe = *recipe,
                         .cells = *cells,
                         .id_step = rmd_motif_largest_id(motif),
                         .scaled = isnan(recipe->temperature),
                         .scale = 1};
    qsort_r(motif->atoms, motif->count, sizeof *motif->atoms, along_axis, &start->cells.axis[0]);
    return RMD_OK;
}

void rmd_start_destroy(rmd_start *start)
{
    free(start);
}
