/* Before 1.45, libuv counts file caches as taken, and misses the limits that Slurm and systemd set. */
#include "daemon/headroom.h"

#include "base/inline.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <uv.h>

/* The number after `label` at the start of a line, or UINT64_MAX if there is none. */
static uint64_t read_number(const char *path, const char *label)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return UINT64_MAX;
    uint64_t number = UINT64_MAX;
    char line[256];
    while (number == UINT64_MAX && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        char *end = NULL;
        uint64_t value = strtoull(line + strlen(label), &end, 10);
        if (end > line + strlen(label))
            number = value;
    }
    fclose(file);
    return number;
}

static uint64_t own_bytes(const char *label)
{
    uint64_t kibibytes = read_number("/proc/self/status", label);
    return kibibytes == UINT64_MAX ? 0 : kibibytes * 1024;
}

/* The lowest of the group's limit and its ancestors'. Cuts `group` short on the way. */
static uint64_t lowest_limit(const char *mount, char *group, const char *file)
{
    uint64_t lowest = UINT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", mount, group, file);
        uint64_t limit = read_number(path, "");
        lowest = RMD_MIN(lowest, limit);
    }
    return lowest;
}

static uint64_t group_limit(void)
{
    static const struct {
        const char *marker, *mount, *file;
    } versions[] = {{":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
                    {"0::", "/sys/fs/cgroup", "memory.max"}};
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return UINT64_MAX;
    uint64_t limit = UINT64_MAX;
    char line[PATH_MAX];
    while (limit == UINT64_MAX && fgets(line, sizeof line, groups)) {
        for (size_t i = 0; i < RMD_COUNT_OF(versions); i++) {
            char *found = strstr(line, versions[i].marker);
            if (found)
                limit = lowest_limit(versions[i].mount, found + strlen(versions[i].marker), versions[i].file);
        }
    }
    fclose(groups);
    return limit;
}

uint64_t rmd_free_host_bytes(void)
{
    uint64_t available = read_number("/proc/meminfo", "MemAvailable:");
    uint64_t bytes = available == UINT64_MAX ? uv_get_free_memory() : available * 1024;
    uint64_t limit = group_limit();
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0)
        limit = RMD_MIN(limit, address_space.rlim_cur);
    uint64_t held = own_bytes("RssAnon:");
    return RMD_MIN(bytes, limit > held ? limit - held : 0);
}

uint64_t rmd_peak_host_bytes(void)
{
    return own_bytes("VmHWM:");
}
