/* Counts the ways to write SIZE as a sum, by plain recursion. The time grows faster than any power of SIZE. */
#include "common.h"

static uint64_t ways(size_t total, size_t largest_part) {
    if (total == 0 || largest_part == 1)
        return 1;
    uint64_t count = 0;
    for (size_t part = largest_part < total ? largest_part : total; part >= 1; part--)
        count += ways(total - part, part);
    return count;
}

int main(int argc, char **argv) {
    size_t total = size_argument(argc, argv);
    printf("%llu partitions\n", (unsigned long long)ways(total, total));
}
