/* The edit distance between two random strings of SIZE letters, in which similar letters are cheap to swap. */
#include "common.h"

#define GAP_COST 2

static const unsigned char discount[128][128] = {['A']['G'] = 1, ['G']['A'] = 1, ['C']['T'] = 1, ['T']['C'] = 1};

static unsigned char *random_string(size_t length) {
    unsigned char *letters = zeroed(length, 1);
    for (size_t i = 0; i < length; i++)
        letters[i] = "ACGT"[next_random() % 4];
    return letters;
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

int main(int argc, char **argv) {
    size_t length = size_argument(argc, argv);
    unsigned char *first = random_string(length), *second = random_string(length);
    size_t *costs = zeroed(length + 1, sizeof *costs);
    for (size_t j = 0; j <= length; j++)
        costs[j] = j * GAP_COST;

    for (size_t i = 0; i < length; i++) {
        size_t diagonal = costs[0];
        costs[0] += GAP_COST;
        for (size_t j = 0; j < length; j++) {
            size_t swapped = diagonal + 2 * (first[i] != second[j]) - discount[first[i]][second[j]];
            diagonal = costs[j + 1];
            costs[j + 1] = least(swapped, least(costs[j], diagonal) + GAP_COST);
        }
    }
    printf("distance %zu\n", costs[length]);
}
