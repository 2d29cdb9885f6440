#include "daemon/socket.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { LOCK_TRIES = 100, LOCK_NAP_MICROSECONDS = 10000, PROBE_SECONDS = 1 };

static void close_quietly(int descriptor)
{
    int error = errno;
    if (descriptor >= 0)
        close(descriptor);
    errno = error;
}

static int open_folder_of(const char *path, int flags)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return open(dirname(copy), flags | O_DIRECTORY | O_CLOEXEC);
}

static bool fits(struct sockaddr_un *address, const char *folder, const char *name)
{
    return snprintf(address->sun_path, sizeof address->sun_path, "%s%s", folder, name) <
           (int)sizeof address->sun_path;
}

/* Binds or connects. An address holds 107 bytes, so a longer path goes by a descriptor of its folder. */
static int reach(int descriptor, const char *path, bool binds)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int folder = -1;
    if (!fits(&address, "", path)) {
        char short_cut[32];
        const char *slash = strrchr(path, '/');
        folder = open_folder_of(path, O_PATH);
        if (folder < 0)
            return -1;
        snprintf(short_cut, sizeof short_cut, "/proc/self/fd/%d/", folder);
        if (!fits(&address, short_cut, slash ? slash + 1 : path)) {
            close(folder);
            errno = ENAMETOOLONG;
            return -1;
        }
    }
    const struct sockaddr *general = (const struct sockaddr *)&address;
    int result =
        binds ? bind(descriptor, general, sizeof address) : connect(descriptor, general, sizeof address);
    close_quietly(folder);
    return result;
}

int rmd_socket_set_patience(int descriptor, int seconds)
{
    struct timeval limit = {.tv_sec = seconds};
    if (setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) != 0)
        return -1;
    return setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

int rmd_socket_connect(const char *path, int seconds)
{
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor >= 0 && rmd_socket_set_patience(descriptor, seconds) == 0 &&
        reach(descriptor, path, false) == 0)
        return descriptor;
    close_quietly(descriptor);
    return -1;
}

static bool is_socket(const char *path)
{
    struct stat about;
    return lstat(path, &about) == 0 && S_ISSOCK(about.st_mode);
}

bool rmd_socket_remove_stale(const char *path)
{
    if (!is_socket(path))
        return false;
    int probe = rmd_socket_connect(path, PROBE_SECONDS);
    close_quietly(probe);
    return probe < 0 && errno == ECONNREFUSED && unlink(path) == 0;
}

static rmd_status cannot_listen(const char *path)
{
    if (errno == EADDRINUSE)
        return RMD_FAIL(RMD_INPUT, "cannot make the control socket %s: %s", path,
                        is_socket(path) ? "another process is using it"
                                        : "a file of that name is in the way");
    bool machine = errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOSPC;
    return RMD_FAIL(machine ? RMD_MACHINE : RMD_INPUT, "cannot make the control socket %s: %s", path,
                    strerror(errno));
}

/* Nobody can connect before the listen, so the mode and the group are in time. */
static rmd_status take_path(int descriptor, const char *path, mode_t mode)
{
    rmd_socket_remove_stale(path);
    if (reach(descriptor, path, true) != 0)
        return cannot_listen(path);
    if (chmod(path, mode) == 0 && (!(mode & S_IRWXG) || lchown(path, (uid_t)-1, getegid()) == 0) &&
        listen(descriptor, SOMAXCONN) == 0)
        return RMD_OK;
    rmd_status status = cannot_listen(path);
    unlink(path);
    return status;
}

/* Between its bind and its listen, a socket looks stale to a run that starts at the same moment. Anyone may
 * lock a folder, though, so after a second this goes on without. */
static void lock_briefly(int folder)
{
    for (int i = 0; i < LOCK_TRIES && flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; i++)
        usleep(LOCK_NAP_MICROSECONDS);
}

rmd_status rmd_socket_listen(const char *path, mode_t mode, int *descriptor)
{
    *descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*descriptor < 0)
        return cannot_listen(path);
    int folder = open_folder_of(path, O_RDONLY);
    if (folder >= 0)
        lock_briefly(folder);
    rmd_status status = take_path(*descriptor, path, mode);
    close_quietly(folder);
    if (status != RMD_OK) {
        close(*descriptor);
        *descriptor = -1;
    }
    return status;
}
