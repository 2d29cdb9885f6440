/* Checked calls of libuv. */
#ifndef RMD_LOOP_H
#define RMD_LOOP_H

#include "base/log.h"

#include <uv.h>

static inline rmd_status rmd_uv_check(int error, const char *call)
{
    return error == 0 ? RMD_OK : RMD_FAIL(RMD_MACHINE, "%s failed: %s", call, uv_strerror(error));
}

#define RMD_UV(name, ...) rmd_uv_check(name(__VA_ARGS__), #name)

#endif
