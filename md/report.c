#include "md/report.h"

#include <string.h>

/* Where component (i, j) of a symmetric tensor stands. */
static int tensor_place(int i, int j)
{
    return i == j ? i : i + j + 2;
}

/* As in LAMMPS: kT = sum(m v^2) / (3N - 3), and P = (sum(m v v) + virial) / V. */
rmd_thermo rmd_report_thermo(const rmd_model *model, const rmd_physics *physics, const uint64_t *sums)
{
    const rmd_cells *cells = &physics->cells;
    double total[RMD_SUMS] = {0};
    for (size_t i = 0; i < (size_t)cells->count[0] * RMD_SUMS; i++) {
        double value;
        memcpy(&value, &sums[i], sizeof value);
        total[i % RMD_SUMS] += value;
    }
    const double *products = total + RMD_SUM_VELOCITIES;
    double atoms = (double)model->atoms;
    double twice_kinetic = model->mass * (products[0] + products[1] + products[2]);
    rmd_thermo thermo = {.temperature = atoms > 1 ? twice_kinetic / (3 * atoms - 3) : 0,
                         .potential = total[RMD_SUM_ENERGY] / atoms,
                         .kinetic = 0.5 * twice_kinetic / atoms};
    for (int i = 0; i < 3; i++) {
        for (int j = i; j < 3; j++) {
            int ours = tensor_place(i, j);
            thermo.tensor[tensor_place(cells->axis[i], cells->axis[j])] =
                (model->mass * products[ours] + total[RMD_SUM_VIRIAL + ours]) / rmd_box_volume(&model->box);
        }
    }
    thermo.pressure = (thermo.tensor[0] + thermo.tensor[1] + thermo.tensor[2]) / 3;
    return thermo;
}

static void add_speeds(rmd_health *health, const rmd_survey *survey, double unit)
{
    /* A root-mean-square speed from d degrees of freedom is off by 1 / sqrt(2 d) of itself. */
    const double STANDARD_ERRORS = 6;
    double atoms = (double)survey->atoms;
    if (atoms < 2)
        return;
    double flow_squared = 0;
    for (int axis = 0; axis < 3; axis++)
        flow_squared += pow((double)survey->velocity[axis] / RMD_SURVEY_SCALE / atoms, 2);
    double freedom = 3 * atoms - 3;
    double variance =
        ((double)survey->squares / RMD_SURVEY_SCALE - atoms * flow_squared) / freedom * unit * unit;
    double sure = variance / pow(1 + STANDARD_ERRORS / sqrt(2 * freedom), 2);
    if (sure > health->sure_variance) {
        health->sure_variance = sure;
        health->variance = variance;
    }
    double fastest = sqrt((double)survey->largest_square / RMD_SURVEY_SCALE) - sqrt(flow_squared);
    health->fastest = fmax(health->fastest, fastest * unit);
}

rmd_health rmd_report_health(const rmd_physics *physics, const uint64_t *report, int64_t step)
{
    const rmd_survey *surveys = (const rmd_survey *)report;
    rmd_health health = {.fault_step = INT64_MAX};
    uint64_t code = 0;
    for (int32_t slice = 0; slice < physics->cells.count[0]; slice++) {
        code = RMD_MAX(code, surveys[slice].fault);
        add_speeds(&health, &surveys[slice], 1 / physics->per_speed_unit);
    }
    if (code != 0) {
        int64_t phase = (int64_t)(~code >> RMD_FAULT_PHASE_SHIFT);
        health.fault = (rmd_fault)(~code >> RMD_FAULT_CAUSE_SHIFT & 3);
        health.fault_step = step + RMD_MAX(phase - 1, 0);
        health.fault_atom = (int64_t)(~code & RMD_MAX_ID);
    }
    return health;
}

static size_t kernel_index(const rmd_cells *cells, const rmd_mesh *mesh, size_t index)
{
    size_t count[3];
    size_t at[3];
    for (int axis = 0; axis < 3; axis++)
        count[cells->axis[axis]] = (size_t)mesh->count[axis];
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = index % count[axis];
        index /= count[axis];
    }
    for (int axis = 0; axis < 3; axis++)
        index = index * (size_t)mesh->count[axis] + at[cells->axis[axis]];
    return index;
}

rmd_bin rmd_report_bin(const rmd_physics *physics, const rmd_mesh *mesh, const uint64_t *words, int values,
                       size_t index)
{
    double sums[RMD_PROFILE_VALUES] = {0};
    words += kernel_index(&physics->cells, mesh, index) * (size_t)values * RMD_FIXED_WORDS;
    for (int i = 0; i < values; i++, words += RMD_FIXED_WORDS)
        sums[i] = rmd_fixed_value(words);
    double unit = 1 / physics->per_speed_unit;
    double energy_unit = unit * unit / physics->per_mass;
    rmd_bin bin = {.atoms = sums[RMD_BIN_ATOMS], .freedom = fmax(0, sums[RMD_BIN_ATOMS] - 1)};
    for (int axis = 0; axis < 3; axis++) {
        int user = physics->cells.axis[axis];
        double sum = sums[RMD_BIN_VELOCITY + axis];
        double squares = sums[RMD_BIN_SQUARES + axis];
        bin.velocity[user] = sum * unit;
        bin.squares[user] = squares * energy_unit;
        bin.thermal[user] = bin.freedom > 0 ? fmax(0, squares - sum * sum / bin.atoms) * energy_unit : 0;
        bin.virial[user] = sums[RMD_BIN_VIRIAL + axis] * energy_unit;
    }
    return bin;
}
