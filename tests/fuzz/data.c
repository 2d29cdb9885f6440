/* A LAMMPS data file, and the start of a run from it. The file's size chooses among the cases. */
#include "tests/fuzz/fuzz.h"

#include "base/inline.h"
#include "formats/data.h"

#define CASE "[run]\nsteps = 1\n[potential]\ncutoff = 2.5\n[system]\nfile = input.data\n"

static const char *const CASES[] = {
    CASE,
    CASE "replicate = 2 1 1\ntemperature = 1\nboundary = periodic periodic reflect\n",
    CASE "density = 0.01\n",
};

bool fuzz_data(fuzz_input input)
{
    static rmd_data data;
    fuzz_write("input.data", input.data, input.bytes);
    /* With endless memory, any count in the header gets as far as the rows. */
    if (!fuzz_accepted(rmd_data_read("input.data", UINT64_MAX, &data), "input.data"))
        return false;
    REQUIRE(data.motif.count > 0 && data.types <= RMD_MAX_SPECIES);
    fuzz_check_atoms(&data.motif, data.types);
    for (size_t i = 1; i < data.motif.count; i++)
        REQUIRE(data.motif.atoms[i - 1].id < data.motif.atoms[i].id);
    rmd_data_free(&data);
    return fuzz_start_case(CASES[input.bytes % RMD_COUNT_OF(CASES)]);
}
