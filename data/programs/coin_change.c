/* Counts the ways to pay SIZE cents in "euro" or "dollar" coins, by plain recursion. */
#include "common.h"

struct currency {
    char name[64];
    long coins[16]; /* Largest first, and ended by 0. */
    uint64_t calls;
};

static struct currency currencies[] = {
    {"euro", {200, 100, 50, 20, 10, 5, 2, 1}, 0},
    {"dollar", {100, 50, 25, 10, 5, 1}, 0},
};

static uint64_t ways(struct currency *currency, const long *coin, long amount) {
    currency->calls++;
    if (*coin == 1)
        return 1;
    uint64_t count = 0;
    for (; amount >= 0; amount -= *coin)
        count += ways(currency, coin + 1, amount);
    return count;
}

int main(int argc, char **argv) {
    long amount = (long)size_argument(argc, argv);
    struct currency *currency = &currencies[type_is(argc, argv, "dollar")];
    unsigned long long count = ways(currency, currency->coins, amount);
    printf("%llu ways in %s coins, %llu calls\n", count, currency->name, (unsigned long long)currency->calls);
}
