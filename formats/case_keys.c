#include "formats/case_keys.h"

#include "base/inline.h"
#include "formats/case_values.h"

#include <math.h>

const rmd_section rmd_sections[] = {
    {"system", "system", "system", RMD_WORKS, 0},
    {"species", "species 1", "species.1", RMD_WORKS, 1},
    {"fill", "fill NAME", "fill.NAME", RMD_REFUSED, 0},
    {"hold", "hold NAME", "hold.NAME", RMD_REFUSED, 0},
    {"potential", "potential", "potential", RMD_WORKS, 0},
    {"pair", "pair 1 1", "pair.1.1", RMD_WORKS, 2},
    {"neighbor", "neighbor", "neighbor", RMD_WORKS, 0},
    {"thermostat", "thermostat", "thermostat", RMD_REFUSED, 0},
    {"run", "run", "run", RMD_WORKS, 0},
    {"ring", "ring", "ring", RMD_WORKS, 0},
    {"output", "output", "output", RMD_WORKS, 0},
};
const size_t rmd_section_count = RMD_COUNT_OF(rmd_sections);

const rmd_case rmd_blank_case = {
    .system = {.density = NAN, .spacing = NAN, .temperature = NAN},
    .species = {.mass = NAN},
    .potential = {.cutoff = NAN},
    .pair = {.epsilon = NAN, .sigma = NAN, .cutoff = NAN},
    .neighbor = {.skin = NAN},
    .run = {.steps = -1},
    .output = {.profile = {.axis = -1, .bins = 100}, .average_from = -1},
};

/* A key is named after its field. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a member designator cannot stand in parentheses. */
#define KEY(support_, section_, name_, type_)                                                     \
    .section = #section_, .name = #name_, .support = RMD_##support_, .type = &rmd_##type_##_type, \
    .offset = offsetof(rmd_case, section_.name_)
/* NOLINTEND(bugprone-macro-parentheses) */
#define NO_FIELD(section_, name_) .section = #section_, .name = #name_, .support = RMD_REFUSED
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define POSITIVE .reals = {1e-30, 1e30}
#define NOT_NEGATIVE .reals = {0, 1e30}
#define STEPS_FROM(min) .integers = {min, RMD_MAX_STEP}
#define COUNT_TO(max) .integers = {1, max}

const rmd_key rmd_keys[] = {
    {KEY(WORKS, system, units, choice), CHOICES("lj", "metal", "real"), .preset = "lj", .only = "lj",
     .help = "the system of units"},
    {KEY(WORKS, system, lattice, choice), CHOICES("", "fcc", "bcc", "sc"),
     .help = "the lattice to start from"},
    {KEY(WORKS, system, cells, integers), COUNT_TO(1000000), .help = "unit cells in x y z"},
    {KEY(WORKS, system, density, real), POSITIVE, .help = "atoms per volume"},
    {KEY(WORKS, system, spacing, real), POSITIVE, .help = "the lattice constant"},
    {KEY(WORKS, system, file, path), .help = "a LAMMPS data file to start from"},
    {KEY(WORKS, system, replicate, integers), COUNT_TO(1000000), .preset = "1", .help = "copies in x y z"},
    {KEY(WORKS, system, box, reals), NOT_NEGATIVE, .preset = "0",
     .help = "edges of a larger box around the atoms; 0 keeps an edge"},
    {KEY(WORKS, system, boundary, faces), CHOICES("periodic", "reflect"), .preset = "periodic",
     .help = "the faces in x y z"},
    {KEY(WORKS, system, temperature, real), NOT_NEGATIVE, .help = "draw velocities at this temperature"},
    {KEY(WORKS, system, seed, integer), .integers = {INT64_MIN, INT64_MAX}, .preset = "1",
     .help = "the seed of the random numbers"},

    {KEY(WORKS, species, mass, real), POSITIVE, .help = "the mass of an atom"},
    {KEY(WORKS, species, name, text), .help = "a label for the species"},
    {NO_FIELD(species, fraction)},

    {KEY(WORKS, potential, style, choice), CHOICES("lj", "table", "eam", "eam/alloy", "eam/fs"),
     .preset = "lj", .only = "lj", .help = "the kind of potential"},
    {KEY(WORKS, potential, cutoff, real), POSITIVE, .help = "the range of the potential"},
    {KEY(WORKS, potential, shift, flag), .preset = "no", .help = "shift the energy to 0 at the cutoff"},
    {KEY(WORKS, potential, tail, flag), .preset = "no", .only = "no", .help = "add long-range corrections"},
    {KEY(WORKS, potential, mix, choice), CHOICES("geometric", "arithmetic"), .preset = "geometric",
     .help = "the rule for unlike pairs"},
    {NO_FIELD(potential, file)},
    {NO_FIELD(potential, elements)},

    {KEY(WORKS, pair, epsilon, real), NOT_NEGATIVE, .help = "the depth of the well"},
    {KEY(WORKS, pair, sigma, real), POSITIVE, .help = "the distance at which the unshifted energy is 0"},
    {KEY(WORKS, pair, cutoff, real), POSITIVE, .help = "the range for this pair"},
    {NO_FIELD(pair, file)},
    {NO_FIELD(pair, keyword)},

    {KEY(WORKS, neighbor, every, integer), COUNT_TO(RMD_MAX_EVERY), .preset = "10",
     .help = "steps in a pass, which share one neighbour list"},
    {KEY(WORKS, neighbor, skin, real), NOT_NEGATIVE, .help = "how far the list reaches past the cutoff"},

    {KEY(WORKS, run, steps, last_step), STEPS_FROM(0), .help = "the number of the last step, or forever"},
    {KEY(WORKS, run, first_step, integer), STEPS_FROM(0), .preset = "0",
     .help = "the number of the first step"},
    {KEY(WORKS, run, timestep, real), POSITIVE, .preset = "0.005", .help = "the length of a step"},
    {KEY(WORKS, run, device, device), CHOICES("auto", "cpu", "gpu"), .integers = {0, 1023}, .preset = "auto",
     .help = "where to compute"},
    {KEY(WORKS, run, precision, choice), CHOICES("mixed", "double"), .preset = "mixed",
     .help = "the arithmetic of the pair forces"},
    {KEY(WORKS, run, threads, integer), COUNT_TO(1024), .help = "CPU threads"},
    {KEY(WORKS, run, workers, integer), COUNT_TO(64), .help = "passes per rank and lap"},
    {KEY(WORKS, run, memory, bytes), .reals = {1, 0x1p60}, .help = "cap on the working slots"},
    {KEY(WORKS, run, wall_time, duration), .help = "checkpoint and stop before HH:MM:SS have passed"},

    {KEY(WORKS, ring, transport, choice), CHOICES("auto", "mpi", "ucx"), .preset = "auto",
     .help = "how blocks travel between ranks"},
    {KEY(WORKS, ring, nodes, addresses), .help = "HOST:PORT of each rank"},
    {KEY(WORKS, ring, rails, names), .help = "network devices to spread blocks over"},
    {KEY(WORKS, ring, key_file, path), .help = "the secret that the nodes share"},
    {KEY(WORKS, ring, timeout, real), .reals = {0.001, 1e6}, .preset = "60",
     .help = "seconds until a silent peer counts as lost"},

    {KEY(WORKS, output, directory, path), .help = "where the results go"},
    {KEY(WORKS, output, thermo_every, integer), STEPS_FROM(0), .preset = "100",
     .help = "steps between rows of thermo.csv; 0 is only the first and the last"},
    {KEY(WORKS, output, dump_every, integer), STEPS_FROM(0), .preset = "0",
     .help = "steps between LAMMPS dumps; 0 is never"},
    {KEY(WORKS, output, particles_every, integer), STEPS_FROM(0), .preset = "0",
     .help = "steps between VTK files of the atoms; 0 is never"},
    {KEY(WORKS, output, grid_every, integer), STEPS_FROM(0), .preset = "0",
     .help = "steps between VTK files of the fields; 0 is never"},
    {KEY(WORKS, output, profile_every, integer), STEPS_FROM(0), .preset = "0",
     .help = "steps between profiles; 0 is never"},
    {KEY(WORKS, output, particles_fraction, real), .reals = {1e-30, 1}, .preset = "1",
     .help = "the share of the atoms in their VTK files"},
    {KEY(WORKS, output, grid, integers), COUNT_TO(1000000), .help = "grid cells in x y z"},
    {KEY(WORKS, output, profile, profile), CHOICES("x", "y", "z"), COUNT_TO(1000000),
     .help = "the axis and the number of bins"},
    {KEY(WORKS, output, profile_sample, integer), STEPS_FROM(1),
     .help = "steps between samples of the profile"},
    {KEY(WORKS, output, average_from, integer), STEPS_FROM(0), .help = "the first step of the means"},
    {KEY(WORKS, output, compress, flag), .preset = "yes", .help = "compress VTK files"},
    {KEY(WORKS, output, checkpoint_every, interval), STEPS_FROM(0), .reals = {0.001, 1e9}, .preset = "15min",
     .help = "steps or time between checkpoints; 0 is only at the end; never"},
    {KEY(WORKS, output, checkpoint_keep, integer), COUNT_TO(1000000), .preset = "2",
     .help = "how many checkpoints stay"},

    {NO_FIELD(thermostat, style)},
    {NO_FIELD(thermostat, temperature)},
    {NO_FIELD(thermostat, ramp)},
    {NO_FIELD(thermostat, damping)},
    {NO_FIELD(thermostat, region)},
    {NO_FIELD(thermostat, components)},
    {NO_FIELD(fill, region)},
    {NO_FIELD(fill, density)},
    {NO_FIELD(fill, species)},
    {NO_FIELD(fill, temperature)},
    {NO_FIELD(fill, velocity)},
    {NO_FIELD(hold, species)},
    {NO_FIELD(hold, velocity)},
};
const size_t rmd_key_count = RMD_COUNT_OF(rmd_keys);
