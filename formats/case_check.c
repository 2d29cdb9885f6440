/* What the keys of a case demand of each other. */
#include "formats/case_read.h"

#include "base/log.h"
#include "md/motif.h"

#include <inttypes.h>
#include <math.h>

#define MAX_GRID_CELLS 1e9

static double product(const int64_t counts[3])
{
    return (double)counts[0] * (double)counts[1] * (double)counts[2];
}

static rmd_status refuse(const rmd_case *c, const char *key, const char *cause)
{
    return RMD_FAIL(RMD_INPUT, "%s: %s", rmd_case_origin(c, key), cause);
}

static rmd_status refuse_both(const rmd_case *c, const char *key, const char *other)
{
    return RMD_FAIL(RMD_INPUT, "%s: %s cannot be used with %s (%s); remove one, or unset it as in --set %s=",
                    rmd_case_origin(c, key), key, other, rmd_case_origin(c, other), key);
}

static rmd_status check_lattice(const rmd_case *c)
{
    if (c->system.lattice == RMD_LATTICE_NONE)
        return refuse(c, "system.lattice", "there are no atoms: give system.lattice or system.file");
    if (c->system.cells[0] == 0)
        return refuse(c, "system.lattice", "a lattice needs system.cells");
    if (isnan(c->system.density) && isnan(c->system.spacing))
        return refuse(c, "system.lattice", "a lattice needs system.density or system.spacing");
    if (!isnan(c->system.density) && !isnan(c->system.spacing))
        return refuse_both(c, "system.density", "system.spacing");
    return RMD_OK;
}

static rmd_status check_file(const rmd_case *c)
{
    if (c->system.lattice != RMD_LATTICE_NONE)
        return refuse_both(c, "system.lattice", "system.file");
    if (c->system.cells[0] != 0)
        return refuse_both(c, "system.cells", "system.file");
    if (!isnan(c->system.spacing))
        return refuse_both(c, "system.spacing", "system.file");
    return RMD_OK;
}

/* A file counts as one atom, the least that it holds. */
static rmd_status check_atom_count(const rmd_case *c)
{
    static const double sites[] = {[RMD_LATTICE_FCC] = 4, [RMD_LATTICE_BCC] = 2, [RMD_LATTICE_SC] = 1};
    double motif = c->system.file ? 1 : sites[c->system.lattice] * product(c->system.cells);
    double atoms = motif * product(c->system.replicate);
    if (atoms <= (double)RMD_MAX_ID)
        return RMD_OK;
    const char *key = motif > (double)RMD_MAX_ID ? "system.cells" : "system.replicate";
    return RMD_FAIL(RMD_INPUT, "%s: %s makes at least %.3g atoms, and the limit is %.3g",
                    rmd_case_origin(c, key), key, atoms, (double)RMD_MAX_ID);
}

static rmd_status check_steps(const rmd_case *c)
{
    if (c->run.steps < 0)
        return refuse(c, "run.steps", "run.steps is required");
    if (c->run.steps < c->run.first_step)
        return RMD_FAIL(RMD_INPUT,
                        "%s: run.steps is the number of the last step, and %" PRId64
                        " is before run.first_step, %" PRId64 " (%s)",
                        rmd_case_origin(c, "run.steps"), c->run.steps, c->run.first_step,
                        rmd_case_origin(c, "run.first_step"));
    return RMD_OK;
}

rmd_status rmd_case_check(const rmd_case *c)
{
    RMD_TRY(c->system.file ? check_file(c) : check_lattice(c));
    RMD_TRY(check_atom_count(c));
    if (isnan(c->potential.cutoff))
        return refuse(c, "potential.cutoff", "potential.cutoff is required");
    RMD_TRY(check_steps(c));
    if (c->ring.nodes.count > 0 && !c->ring.key_file)
        return refuse(c, "ring.nodes", "ring.nodes needs ring.key_file, a secret that the nodes share");
    if (product(c->output.grid) > MAX_GRID_CELLS)
        return RMD_FAIL(RMD_INPUT, "%s: output.grid has %.3g cells, and the limit is %.3g",
                        rmd_case_origin(c, "output.grid"), product(c->output.grid), MAX_GRID_CELLS);
    return RMD_OK;
}
