/* Messages on standard error. Any thread may call these functions. */
#ifndef RMD_LOG_H
#define RMD_LOG_H

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

#define RMD_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

/* Drops notes and the progress line; warnings and errors still appear. */
void rmd_log_set_quiet(bool quiet);
/* Names the rank in every later message. */
void rmd_log_set_rank(unsigned rank);

void rmd_note(const char *format, ...) RMD_PRINTF(1);
/* Also keeps the text, for rmd_log_warning. */
void rmd_warn(const char *format, ...) RMD_PRINTF(1);
/* Also keeps the first such text, for rmd_log_first_error. */
void rmd_error(const char *format, ...) RMD_PRINTF(1);
/* Logs an error, and has the value `status`. */
#define RMD_FAIL(status, ...) (rmd_error(__VA_ARGS__), (rmd_status)(status))
#define RMD_NO_MEMORY() RMD_FAIL(RMD_MACHINE, "out of host memory in %s", __func__)

/* Until a call with NULL, this thread's errors go into `text` alone: they answer a request, and
 * end nothing. */
void rmd_log_divert_errors(char *text, size_t bytes);

/* Draws a line that the next one replaces and that other messages scroll past. "" removes it. */
void rmd_log_progress(const char *line);

/* These texts last as long as the process. NULL where there is none. */
const char *rmd_log_warning(size_t index);
const char *rmd_log_first_error(void);

#endif
