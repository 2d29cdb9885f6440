/* A density on equal cells over a box, seen along each axis: a pixel is the mean of the cells behind it. */
#ifndef RMD_PICTURE_H
#define RMD_PICTURE_H

#include <jansson.h>
#include <stdint.h>

enum { RMD_MOST_PIXELS = 200 }; /* along an edge */

typedef struct {
    double low[3], high[3];
    int32_t cells[3];
    double sums[3][RMD_MOST_PIXELS][RMD_MOST_PIXELS]; /* by the axis of sight, then by row and column */
} rmd_picture;

/* Adds to a cell's density. The picture starts zeroed, but for its box and cells. */
void rmd_picture_add(rmd_picture *picture, const int32_t cell[3], double density);
/* The box's `low`, `high` and `cells`, and three `views`, each with its axes `across`, `up` and of `sight`,
 * and its `rows` of pixels from the bottom up. NULL if memory ran out. */
json_t *rmd_picture_json(const rmd_picture *picture);

#endif
