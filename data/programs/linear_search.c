/* Looks for 512 keys in an unsorted array of SIZE numbers. The keys are "present" or "absent". */
#include "common.h"

static uint32_t wanted[512];

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv), steps = 0;
    uint32_t *values = zeroed(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = next_random() | 1;
    for (size_t k = 0; k < COUNT_OF(wanted); k++)
        wanted[k] = type_is(argc, argv, "absent") ? 2 * (uint32_t)k : values[next_random() % count];

    for (size_t k = 0; k < COUNT_OF(wanted); k++) {
        size_t at = 0;
        while (at < count && values[at] != wanted[k])
            at++;
        steps += at;
    }
    printf("%zu comparisons\n", steps);
}
