#include "base/checksum.h"

#include <string.h>

uint64_t rmd_checksum_part(const void *data, size_t bytes, uint64_t first_position)
{
    uint64_t sum = 0;
    for (size_t position = 0; position < bytes / sizeof sum; position++) {
        uint64_t word;
        memcpy(&word, (const char *)data + position * sizeof word, sizeof word);
        sum += rmd_checksum_term(word, first_position + position);
    }
    return sum;
}

uint64_t rmd_checksum(const void *data, size_t bytes)
{
    return rmd_checksum_part(data, bytes, 0);
}
