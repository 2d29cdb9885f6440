/* The UCX library as a whole: its log, its devices and its contexts. Any thread may call. */
#ifndef RMD_UCX_LIBRARY_H
#define RMD_UCX_LIBRARY_H

#include "base/status.h"

#include <stdbool.h>
#include <ucp/api/ucp.h>

/* Logs a failure with the call's name. */
rmd_status rmd_ucx_check(ucs_status_t result, const char *call);
#define RMD_UCX_CALL(function, ...) rmd_ucx_check(function(__VA_ARGS__), #function)

/* Refuses a name that is none of this host's network devices, about which UCX itself would only warn. */
rmd_status rmd_ucx_check_device(const char *device);
/* With `device` NULL, UCX chooses. On RMD_OK the caller passes *context to ucp_cleanup. */
rmd_status rmd_ucx_open_context(const char *device, bool want_gpu, ucp_context_h *context, bool *cuda_aware);
/* Drops UCX's complaints on the calling thread from now on, as closing a broken connection brings many. */
void rmd_ucx_mute_thread(void);

#endif
