/* Sorts SIZE keys by merging runs of doubling length. */
#include "common.h"

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static void merge(const uint32_t *from, uint32_t *to, size_t start, size_t middle, size_t end) {
    size_t left = start, right = middle;
    for (size_t at = start; at < end; at++)
        to[at] = right == end || (left < middle && from[left] <= from[right]) ? from[left++] : from[right++];
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv);
    uint32_t *keys = make_keys(count, argc, argv), *spare = zeroed(count, sizeof *spare);
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start < count; start += 2 * run)
            merge(keys, spare, start, least(start + run, count), least(start + 2 * run, count));
        uint32_t *merged = spare;
        spare = keys;
        keys = merged;
    }
    report_sorted(keys, count);
}
