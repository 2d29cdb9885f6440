/* Local stream sockets, at paths of any length. */
#ifndef RMD_SOCKET_H
#define RMD_SOCKET_H

#include "base/status.h"

#include <stdbool.h>
#include <sys/types.h>

/* Takes the place of a stale socket, but of no live one and of no other file. On RMD_OK the caller closes
 * *descriptor and removes the path. */
rmd_status rmd_socket_listen(const char *path, mode_t mode, int *descriptor);
/* A descriptor whose reads and writes give up after `seconds`, or -1 with errno set. Logs nothing. */
int rmd_socket_connect(const char *path, int seconds);
/* 0 is for ever. Returns as setsockopt does. */
int rmd_socket_set_patience(int descriptor, int seconds);
/* Removes the path if it is a socket on which nobody listens. Returns whether it did. */
bool rmd_socket_remove_stale(const char *path);

#endif
