/* The control socket's replies, for people. */
#ifndef RMD_READOUT_H
#define RMD_READOUT_H

#include "daemon/json.h"

/* Prints a reply that is ok on standard output. */
void rmd_readout_print(const char *command, json_t *reply);

#endif
