/* The table of the case's sections and keys. Private to formats/case*.c and their tests. */
#ifndef RMD_CASE_KEYS_H
#define RMD_CASE_KEYS_H

#include "formats/case.h"

#define RMD_UNSUPPORTED "not supported by this version"
#define RMD_MAX_STEP INT64_C(999999999999999999)

typedef enum { RMD_WORKS, RMD_REFUSED } rmd_support;

typedef struct {
    const char *name;
    const char *heading; /* with its arguments: "pair 1 1" */
    const char *prefix;  /* as --set spells it: "pair.1.1" */
    rmd_support support;
    unsigned species_count; /* how many species numbers follow the name */
} rmd_section;

typedef struct {
    const char *section, *name;
    rmd_support support; /* a refused key is an error in a case, and is left out of a formatted one */
    const struct rmd_value_type *type; /* NULL for a refused key that has no field */
    size_t offset;                     /* of the field in rmd_case */
    const char *help;
    const char *preset; /* the default, as a user would write it; if NULL, the field of rmd_blank_case */
    const char *only;   /* if not NULL, other values are refused as not supported */
    const char *const *choices; /* in the order of the enum, then NULL; "" cannot be chosen */
    struct {
        int64_t min, max;
    } integers;
    struct {
        double min, max;
    } reals;
} rmd_key;

extern const rmd_section rmd_sections[];
extern const size_t rmd_section_count;
extern const rmd_key rmd_keys[];
extern const size_t rmd_key_count;
/* Holds the values that stand for "not given". */
extern const rmd_case rmd_blank_case;

#endif
