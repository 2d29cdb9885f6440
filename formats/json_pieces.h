/* Builds JSON a piece at a time. A NULL stands for memory that ran out, and passes through. */
#ifndef RMD_JSON_PIECES_H
#define RMD_JSON_PIECES_H

#include <jansson.h>

/* Takes over `value`. On a failure it releases *array, and leaves NULL in its place. */
static inline void rmd_json_append(json_t **array, json_t *value)
{
    if (json_array_append_new(*array, value) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

/* The same for an object. */
static inline void rmd_json_put(json_t **object, const char *name, json_t *value)
{
    if (json_object_set_new(*object, name, value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
}

#endif
