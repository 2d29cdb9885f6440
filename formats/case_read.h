/* The steps of rmd_case_load. After a failure the case is still fit for rmd_case_free. */
#ifndef RMD_CASE_READ_H
#define RMD_CASE_READ_H

#include "formats/case.h"

typedef struct {
    char *text;  /* from malloc; NULL if the key was not given */
    size_t line; /* in the case file; 0 for --set */
} rmd_key_origin;

struct rmd_case_origins {
    char *path;            /* of the case file, as the user gave it */
    rmd_key_origin keys[]; /* in the order of rmd_keys */
};

/* Takes the keys from the file at c->origins->path. */
rmd_status rmd_case_read_file(rmd_case *c);
/* Applies one SECTION.KEY=VALUE. `directory` is the working directory. */
rmd_status rmd_case_read_setting(rmd_case *c, const char *setting, const char *directory);
/* Checks the keys against each other. */
rmd_status rmd_case_check(const rmd_case *c);

#endif
