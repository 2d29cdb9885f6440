/* EAM files, and the start of a run with two species. The first line names the style: eam/alloy or eam/fs for
 * a file with the elements A and B, and else eam, for two files with a line "--" between them. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#define SYSTEM                                                                                         \
    "[system]\nunits = real\nlattice = sc\ncells = 2\nspacing = 3\nboundary = reflect\n"               \
    "[species 1]\nfraction = 0.5\n[species 2]\nfraction = 0.5\n[run]\nsteps = 1\n[potential]\nfile = " \
    "first.eam\n"
#define BETWEEN "\n--\n"

static bool is(fuzz_input line, const char *text)
{
    return line.bytes == strlen(text) && memcmp(line.data, text, line.bytes) == 0;
}

bool fuzz_eam(fuzz_input input)
{
    fuzz_input style = fuzz_cut(&input, "\n", 1);
    fuzz_input first = fuzz_cut(&input, BETWEEN, strlen(BETWEEN));
    fuzz_write("first.eam", first.data, first.bytes);
    if (is(style, "eam/alloy"))
        return fuzz_start_case(SYSTEM "style = eam/alloy\nelements = B A\n");
    if (is(style, "eam/fs"))
        return fuzz_start_case(SYSTEM "style = eam/fs\nelements = B A\n");
    fuzz_write("second.eam", input.data, input.bytes);
    return fuzz_start_case(SYSTEM "style = eam\n[pair 2 2]\nfile = second.eam\n");
}
