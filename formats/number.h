/* Numbers in the files that users write. Each function takes the whole of `text`, logs nothing, and returns
 * NULL on success, else a constant phrase that goes after the text in a message: "is not a number". */
#ifndef RMD_NUMBER_H
#define RMD_NUMBER_H

#include <stdint.h>

/* A finite decimal number. */
const char *rmd_number_real(const char *text, double *out);
/* A whole number, exact in all 64 bits. It may be spelt 1e6 or 20.0. */
const char *rmd_number_integer(const char *text, int64_t *out);

#endif
