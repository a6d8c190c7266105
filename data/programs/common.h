/* What the sample programs share: their arguments, memory and repeatable random numbers. */
#ifndef COMMON_H
#define COMMON_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline void require(int holds, const char *complaint) {
    if (!holds) {
        fprintf(stderr, "%s\n", complaint);
        exit(1);
    }
}

static inline size_t size_argument(int argc, char **argv) {
    long long size = argc > 1 ? atoll(argv[1]) : 0;
    require(size > 0, "the first argument must be a size above zero");
    return (size_t)size;
}

/* The second argument is the input type. */
static inline int type_is(int argc, char **argv, const char *type) {
    return argc > 2 && strcmp(argv[2], type) == 0;
}

static inline void *zeroed(size_t count, size_t each) {
    void *memory = calloc(count, each);
    require(memory != NULL, "out of memory");
    return memory;
}

/* The high half of a 64-bit linear congruential generator, with Knuth's multiplier. */
static inline uint32_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1;
    return (uint32_t)(state >> 32);
}

static inline double next_fraction(void) { return next_random() / 4294967296.0; }

/* Keys to sort, of the type "sorted", "reversed", "few" (distinct values) or "random". */
static inline uint32_t *make_keys(size_t count, int argc, char **argv) {
    int sorted = type_is(argc, argv, "sorted"), reversed = type_is(argc, argv, "reversed");
    uint32_t mask = type_is(argc, argv, "few") ? 15 : UINT32_MAX;
    uint32_t *keys = zeroed(count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint32_t)(sorted ? i : reversed ? count - i : next_random() & mask);
    return keys;
}

static inline void report_sorted(const uint32_t *keys, size_t count) {
    for (size_t i = 1; i < count; i++)
        require(keys[i - 1] <= keys[i], "the keys are not sorted");
    printf("median %u\n", keys[count / 2]);
}

#endif
