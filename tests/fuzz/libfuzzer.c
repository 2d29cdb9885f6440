/* What libFuzzer calls. The environment variable RINGMD_FUZZ_TARGET names the target. */
#include "tests/fuzz/fuzz.h"

#include "base/inline.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t bytes, size_t room);

static fuzz_target *chosen_target(void)
{
    const char *name = getenv("RINGMD_FUZZ_TARGET");
    const fuzz_entry *entry = fuzz_targets;
    while (entry->name && (!name || strcmp(entry->name, name) != 0))
        entry++;
    REQUIRE(entry->run);
    return entry->run;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static fuzz_target *target;
    if (!target)
        target = chosen_target();
    fuzz_listen();
    target((fuzz_input){(const char *)data, bytes});
    return 0;
}

static bool is_in_number(uint8_t byte)
{
    return isdigit(byte) || byte == '.' || byte == '-' || byte == '+' || byte == 'e';
}

/* Replaces the first number from `start` on. 0 if there is none, or no room. */
static size_t replace_number(uint8_t *data, size_t bytes, size_t room, size_t start, const char *number)
{
    while (start < bytes && !isdigit(data[start]))
        start++;
    if (start == bytes)
        return 0;
    size_t end = start, length = strlen(number);
    while (start > 0 && is_in_number(data[start - 1]))
        start--;
    while (end < bytes && is_in_number(data[end]))
        end++;
    size_t new_bytes = start + length + bytes - end;
    if (new_bytes > room)
        return 0;
    memmove(data + start + length, data + end, bytes - end);
    for (size_t i = 0; i < length; i++)
        data[start + i] = (uint8_t)number[i];
    return new_bytes;
}

/* Changes to single bytes seldom turn one well-formed number into another that is extreme. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t room, unsigned seed)
{
    /* clang-format off */
    static const char *const numbers[] = {
        "0", "-0.0", "1", "-1", "2", "3", "5", "0.5", "64", "65", "1000", "32768", "1000000", "134217728",
        "2147483648", "4294967296", "90000000000", "4503599627370495", "999999999999999999",
        "9223372036854775807", "-9223372036854775808", "1.0000000000000002", "1e-9", "1e-30", "1e30", "-1e30",
        "1e-160", "1e160", "5e-324", "1e-308", "1.7e308", "-1.7e308", "1e999", "nan"};
    /* clang-format on */
    size_t replaced = 0;
    if (bytes > 0 && seed % 3 == 0)
        replaced =
            replace_number(data, bytes, room, (seed >> 8) % bytes, numbers[seed / 3 % RMD_COUNT_OF(numbers)]);
    return replaced ? replaced : LLVMFuzzerMutate(data, bytes, room);
}
