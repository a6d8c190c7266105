/* Stores SIZE keys by linear probing, then seeks them and as many absent ones. The table is "roomy" or "crowded". */
#include "common.h"

static uint64_t probes;

/* One to one, so distinct numbers give distinct keys, and only 0 gives the 0 of an empty slot. */
static uint64_t scrambled(uint64_t number) {
    number = (number ^ number >> 30) * 0xBF58476D1CE4E5B9u;
    number = (number ^ number >> 27) * 0x94D049BB133111EBu;
    return number ^ number >> 31;
}

static uint64_t *slot_for(uint64_t *slots, size_t capacity, uint64_t key) {
    size_t at = key % capacity;
    for (; slots[at] != 0 && slots[at] != key; probes++)
        at = at + 1 < capacity ? at + 1 : 0;
    return &slots[at];
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv);
    size_t capacity = type_is(argc, argv, "crowded") ? count + count / 24 + 1 : 2 * count;
    uint64_t *slots = zeroed(capacity, sizeof *slots);
    for (size_t i = 1; i <= count; i++)
        *slot_for(slots, capacity, scrambled(i)) = scrambled(i);
    for (size_t i = 1; i <= 2 * count; i++)
        require((*slot_for(slots, capacity, scrambled(i)) != 0) == (i <= count), "a look-up went wrong");
    printf("%llu collisions\n", (unsigned long long)probes);
}
