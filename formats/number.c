#include "formats/number.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds every 64-bit integer");

const char *rmd_number_real(const char *text, double *out)
{
    char *end;
    *out = strtod(text, &end);
    if (*end == ',')
        return "has a comma: write a decimal point, no thousands separator, and spaces between values";
    if (end == text || *end || strpbrk(text, "xX"))
        return "is not a number";
    return isfinite(*out) ? NULL : "is not a finite number";
}

const char *rmd_number_integer(const char *text, int64_t *out)
{
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    if (end != text && !*end)
        return errno ? "does not fit in 64 bits" : NULL;

    double rounded;
    const char *fault = rmd_number_real(text, &rounded);
    if (fault)
        return fault;
    if (strcmp(end, ".000") == 0 && *out != 0)
        return "could hold a decimal point or a thousands separator: write it without the point";
    long double exact = strtold(text, NULL);
    if (exact != floorl(exact))
        return "is not a whole number";
    if (exact < INT64_MIN || exact > INT64_MAX)
        return "does not fit in 64 bits";
    *out = (int64_t)exact;
    return NULL;
}
