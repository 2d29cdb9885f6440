#include "transport/key.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

static rmd_status read_file(const char *path, unsigned char *content, size_t room, size_t *bytes)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return RMD_FAIL(RMD_INPUT, "cannot open ring.key_file %s: %s", path, strerror(errno));
    rmd_status status = RMD_OK;
    while (*bytes < room && status == RMD_OK) {
        ssize_t got = read(file, content + *bytes, room - *bytes);
        if (got == 0)
            break;
        if (got > 0)
            *bytes += (size_t)got;
        else if (errno != EINTR)
            status = RMD_FAIL(RMD_INPUT, "cannot read ring.key_file %s: %s", path, strerror(errno));
    }
    close(file);
    return status;
}

static rmd_status derive(const char *path, const unsigned char *content, size_t bytes, rmd_secret *key)
{
    while (bytes > 0 && (content[bytes - 1] == '\n' || content[bytes - 1] == '\r'))
        bytes--;
    if (bytes < RMD_KEY_FILE_LEAST || bytes > RMD_KEY_FILE_MOST)
        return RMD_FAIL(RMD_INPUT,
                        "ring.key_file %s is too %s: a key has %d to %d bytes. Make one with "
                        "'head -c 32 /dev/urandom | base64'",
                        path, bytes < RMD_KEY_FILE_LEAST ? "short" : "long", RMD_KEY_FILE_LEAST,
                        RMD_KEY_FILE_MOST);
    if (crypto_generichash(key->bytes, sizeof key->bytes, content, bytes, NULL, 0) != 0)
        return RMD_FAIL(RMD_MACHINE, "crypto_generichash failed");
    return RMD_OK;
}

rmd_status rmd_key_read(const char *path, rmd_secret *key)
{
    if (!path || !path[0])
        return RMD_FAIL(RMD_INPUT, "a UCX ring needs ring.key_file, a secret that all its ranks share");
    if (sodium_init() < 0)
        return RMD_FAIL(RMD_MACHINE, "sodium_init failed");
    unsigned char content[2 * RMD_KEY_FILE_MOST];
    size_t bytes = 0;
    rmd_status status = read_file(path, content, sizeof content, &bytes);
    if (status == RMD_OK)
        status = derive(path, content, bytes, key);
    sodium_memzero(content, sizeof content);
    return status;
}
