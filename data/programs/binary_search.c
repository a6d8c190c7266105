/* Makes SIZE look-ups in a sorted array of SIZE numbers. */
#include "common.h"

static int contains(const uint32_t *values, size_t count, uint32_t wanted) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (values[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && values[low] == wanted;
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv), found = 0;
    uint32_t *values = zeroed(count, sizeof *values);
    for (size_t i = 1; i < count; i++)
        values[i] = values[i - 1] + 1 + next_random() % 4;
    for (size_t i = 0; i < count; i++)
        found += contains(values, count, next_random() % (values[count - 1] + 1));
    printf("%zu of %zu found\n", found, count);
}
