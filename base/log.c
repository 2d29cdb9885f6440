#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

enum { TEXT_BYTES = 2048, KEPT_WARNINGS = 64 };

#define ERASE_LINE "\r\033[K"

static struct {
    pthread_mutex_t lock;
    bool quiet;
    char rank[32];
    char progress[256];
    char first_error[TEXT_BYTES];
    char warnings[KEPT_WARNINGS][TEXT_BYTES];
    size_t warning_count;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct {
    char *text;
    size_t bytes;
} diversion;

void rmd_log_set_quiet(bool quiet)
{
    pthread_mutex_lock(&state.lock);
    state.quiet = quiet;
    pthread_mutex_unlock(&state.lock);
}

void rmd_log_set_rank(unsigned rank)
{
    pthread_mutex_lock(&state.lock);
    snprintf(state.rank, sizeof state.rank, "rank %u: ", rank);
    pthread_mutex_unlock(&state.lock);
}

/* Under the lock. The text is formatted into `kept`, unless that is NULL. */
__attribute__((format(printf, 3, 0))) static void print(const char *level, char *kept, const char *format,
                                                        va_list arguments)
{
    char passing[TEXT_BYTES];
    char *text = kept ? kept : passing;
    vsnprintf(text, TEXT_BYTES, format, arguments);
    fprintf(stderr, "%sringmd: %s%s%s\n%s", state.progress[0] ? ERASE_LINE : "", state.rank, level, text,
            state.progress);
}

void rmd_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&state.lock);
    if (!state.quiet)
        print("", NULL, format, arguments);
    pthread_mutex_unlock(&state.lock);
    va_end(arguments);
}

void rmd_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&state.lock);
    char *kept = state.warning_count < KEPT_WARNINGS ? state.warnings[state.warning_count++] : NULL;
    print("warning: ", kept, format, arguments);
    pthread_mutex_unlock(&state.lock);
    va_end(arguments);
}

void rmd_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&state.lock);
    if (diversion.text)
        vsnprintf(diversion.text, diversion.bytes, format, arguments);
    else
        print("error: ", state.first_error[0] ? NULL : state.first_error, format, arguments);
    pthread_mutex_unlock(&state.lock);
    va_end(arguments);
}

void rmd_log_divert_errors(char *text, size_t bytes)
{
    diversion.text = text;
    diversion.bytes = bytes;
}

void rmd_log_progress(const char *line)
{
    pthread_mutex_lock(&state.lock);
    if (!state.quiet && (line[0] || state.progress[0])) {
        snprintf(state.progress, sizeof state.progress, "%s", line);
        fprintf(stderr, ERASE_LINE "%s", state.progress);
    }
    pthread_mutex_unlock(&state.lock);
}

const char *rmd_log_warning(size_t index)
{
    pthread_mutex_lock(&state.lock);
    const char *text = index < state.warning_count ? state.warnings[index] : NULL;
    pthread_mutex_unlock(&state.lock);
    return text;
}

const char *rmd_log_first_error(void)
{
    pthread_mutex_lock(&state.lock);
    const char *text = state.first_error[0] ? state.first_error : NULL;
    pthread_mutex_unlock(&state.lock);
    return text;
}
