/* A VTR grid, and the report's picture of it. */
#include "tests/fuzz/fuzz.h"

#include "report/density.h"

#include <stdlib.h>

bool fuzz_grid(fuzz_input input)
{
    rmd_picture *picture = calloc(1, sizeof *picture);
    REQUIRE(picture);
    fuzz_write("input.vtr", input.data, input.bytes);
    bool accepted = fuzz_accepted(rmd_density_of_grid("input.vtr", picture), "input.vtr");
    if (accepted) {
        json_t *views = rmd_picture_json(picture);
        REQUIRE(views);
        json_decref(views);
    }
    free(picture);
    return accepted;
}
