/* What every function that can fail returns. Whoever meets a failure logs it, once; callers pass it on. */
#ifndef RMD_STATUS_H
#define RMD_STATUS_H

typedef enum {
    RMD_OK = 0,
    RMD_MACHINE,   /* disk, memory or GPU failed */
    RMD_INPUT,     /* bad usage or input */
    RMD_BLOWUP,    /* the simulation blew up */
    RMD_PEER_LOST, /* another rank died or fell silent */
    RMD_INVALID,   /* a function was used against its contract */
    RMD_CLOSED,    /* woken by a shutdown whose cause was logged elsewhere */
} rmd_status;

/* Returns from the calling function on failure. Only for functions that hold nothing to release. */
#define RMD_TRY(call)              \
    do {                           \
        rmd_status tried = (call); \
        if (tried != RMD_OK)       \
            return tried;          \
    } while (0)

#endif
