#ifndef RMD_CLOCK_H
#define RMD_CLOCK_H

/* Seconds on a clock that never steps back. */
double rmd_now(void);

#endif
