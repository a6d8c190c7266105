/* Sorts SIZE keys around random pivots. Keys equal to the pivot are set aside, so few distinct values sort fast. */
#include "common.h"

static void swap(uint32_t *a, uint32_t *b) {
    uint32_t kept = *a;
    *a = *b;
    *b = kept;
}

static void sort(uint32_t *keys, size_t count) {
    if (count < 2)
        return;
    uint32_t pivot = keys[next_random() % count];
    size_t smaller = 0, at = 0, larger = count;
    while (at < larger) {
        if (keys[at] < pivot)
            swap(&keys[smaller++], &keys[at++]);
        else if (keys[at] > pivot)
            swap(&keys[at], &keys[--larger]);
        else
            at++;
    }
    sort(keys, smaller);
    sort(keys + larger, count - larger);
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv);
    uint32_t *keys = make_keys(count, argc, argv);
    sort(keys, count);
    report_sorted(keys, count);
}
