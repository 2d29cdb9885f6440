#include "device/driver.h"

#include "base/inline.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

rmd_driver_calls rmd_driver;

static char failure[256];

static const struct {
    const char *symbol;
    size_t offset;
} SYMBOLS[] = {
#define LIST_CALL(name, suffix, ...) {#name suffix, offsetof(rmd_driver_calls, name)},
    RMD_DRIVER_CALLS(LIST_CALL)
#undef LIST_CALL
};

static void load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        snprintf(failure, sizeof failure, "NVIDIA's driver cannot be loaded (%s)", dlerror());
        return;
    }
    for (size_t i = 0; i < RMD_COUNT_OF(SYMBOLS); i++) {
        void *address = dlsym(library, SYMBOLS[i].symbol);
        if (!address) {
            snprintf(failure, sizeof failure, "NVIDIA's driver is too old: it lacks %s", SYMBOLS[i].symbol);
            return;
        }
        memcpy((char *)&rmd_driver + SYMBOLS[i].offset, &address, sizeof address);
    }
    int error = rmd_driver.cuInit(0);
    if (error != RMD_CU_SUCCESS)
        snprintf(failure, sizeof failure, "NVIDIA's driver says: %s", rmd_driver_error_text(error));
}

const char *rmd_driver_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return failure[0] ? failure : NULL;
}

const char *rmd_driver_error_text(int error)
{
    const char *text = NULL;
    return rmd_driver.cuGetErrorString(error, &text) == RMD_CU_SUCCESS && text ? text : "unknown error";
}
