#include "formats/case_names.h"

#include "base/inline.h"
#include "base/log.h"
#include "formats/number.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { COMPARED_BYTES = 32 }; /* more than the longest known name */

#define SEPARATORS " \t."

/* How many letters must be added, dropped, changed or swapped to turn `given` into `known`. A name that was
 * cut short, such as thermo for thermo_every, counts as one slip. */
static size_t distance(const char *given, const char *known)
{
    size_t rows = strnlen(given, COMPARED_BYTES), columns = strnlen(known, COMPARED_BYTES);
    if (rows >= 4 && rows < columns && strncasecmp(given, known, rows) == 0)
        return 1;
    size_t cost[COMPARED_BYTES + 1][COMPARED_BYTES + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int letter = tolower((unsigned char)given[i - 1]);
            size_t best = RMD_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = RMD_MIN(best, cost[i - 1][j - 1] + (letter != known[j - 1]));
            if (i > 1 && j > 1 && letter == known[j - 2] &&
                tolower((unsigned char)given[i - 2]) == known[j - 1])
                best = RMD_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

static const rmd_section *nearest_section(const char *name)
{
    const rmd_section *nearest = rmd_sections;
    for (size_t i = 1; i < rmd_section_count; i++)
        if (distance(name, rmd_sections[i].name) < distance(name, nearest->name))
            nearest = &rmd_sections[i];
    return nearest;
}

/* A key of another section is taken only if it is close, and closer than all in this one. */
static const rmd_key *nearest_key(const rmd_section *section, const char *name)
{
    const rmd_key *nearest = rmd_keys;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < rmd_key_count; i++) {
        size_t slips = distance(name, rmd_keys[i].name);
        bool elsewhere = section && strcmp(rmd_keys[i].section, section->name) != 0;
        size_t cost = 2 * slips + elsewhere;
        if (cost < least && (!elsewhere || 3 * slips <= strlen(name))) {
            least = cost;
            nearest = &rmd_keys[i];
        }
    }
    return nearest;
}

/* `rest` is the state of strtok_r after the section's name. */
static rmd_status check_arguments(const char *origin, const rmd_section *section, char **rest)
{
    unsigned count = 0;
    bool valid = true, several = false;
    for (const char *word; (word = strtok_r(NULL, SEPARATORS, rest)); count++) {
        int64_t species;
        valid = valid && !rmd_number_integer(word, &species) && species >= 1;
        several = several || (valid && species > 1);
    }
    if (!valid || count != section->species_count)
        return RMD_FAIL(RMD_INPUT, "%s: this section is written [%s], or %s.KEY with --set", origin,
                        section->heading, section->prefix);
    if (several)
        return RMD_FAIL(RMD_INPUT, "%s: several species are " RMD_UNSUPPORTED "; only [%s] is", origin,
                        section->heading);
    return RMD_OK;
}

rmd_status rmd_section_find(const char *origin, char *text, const rmd_section **out)
{
    char *rest;
    const char *name = strtok_r(text, SEPARATORS, &rest);
    if (!name)
        return RMD_FAIL(RMD_INPUT, "%s: the section has no name", origin);
    const rmd_section *section = nearest_section(name);
    if (strcasecmp(name, section->name) != 0)
        return RMD_FAIL(RMD_INPUT, "%s: unknown section [%.80s]; did you mean [%s]?", origin, name,
                        section->heading);
    if (section->support == RMD_REFUSED)
        return RMD_FAIL(RMD_INPUT, "%s: [%s] is " RMD_UNSUPPORTED, origin, section->name);
    *out = section;
    return check_arguments(origin, section, &rest);
}

rmd_status rmd_key_find(const char *origin, const rmd_section *section, const char *name, const rmd_key **out)
{
    const rmd_key *key = nearest_key(section, name);
    const rmd_section *home = nearest_section(key->section);
    if (!section)
        return RMD_FAIL(RMD_INPUT, "%s: '%.80s' comes before any section; did you mean '%s' in [%s]?", origin,
                        name, key->name, home->heading);
    if (home != section)
        return RMD_FAIL(RMD_INPUT, "%s: unknown key '%.80s' in [%s]; did you mean '%s' in [%s]?", origin,
                        name, section->heading, key->name, home->heading);
    if (strcasecmp(name, key->name) != 0)
        return RMD_FAIL(RMD_INPUT, "%s: unknown key '%.80s' in [%s]; did you mean '%s'?", origin, name,
                        section->heading, key->name);
    if (key->support == RMD_REFUSED)
        return RMD_FAIL(RMD_INPUT, "%s: %s.%s is " RMD_UNSUPPORTED, origin, home->prefix, key->name);
    *out = key;
    return RMD_OK;
}
