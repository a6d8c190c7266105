/* Sorts SIZE keys by insertion: quadratic, and twice as slow when they are reversed. */
#include "common.h"

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv);
    uint32_t *keys = make_keys(count, argc, argv);
    for (size_t next = 1; next < count; next++) {
        uint32_t key = keys[next];
        size_t at = next;
        for (; at > 0 && keys[at - 1] > key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
    report_sorted(keys, count);
}
