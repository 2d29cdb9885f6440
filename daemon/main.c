#include "base/log.h"
#include "daemon/options.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static int exit_status(rmd_status status)
{
    switch (status) {
    case RMD_OK:
        return 0;
    case RMD_INPUT:
        return 2;
    case RMD_BLOWUP:
        return 3;
    case RMD_PEER_LOST:
        return 75;
    default:
        return 1;
    }
}

int main(int argc, char **argv)
{
    /* Both then show as failed writes, which name the file. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    rmd_options options;
    rmd_status status = rmd_options_parse(argc, argv, &options);
    rmd_log_set_quiet(options.quiet);
    if (status == RMD_OK)
        status = options.command(&options);
    if (status == RMD_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = RMD_FAIL(RMD_MACHINE, "cannot write to standard output: %s", strerror(errno));
    rmd_options_free(&options);
    return exit_status(status);
}
