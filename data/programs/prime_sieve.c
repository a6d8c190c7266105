/* Counts the primes up to SIZE with a sieve that moves through a fixed window. */
#include "common.h"

#define WINDOW (1 << 18)

static char small_composite[1 << 16];
static char composite[WINDOW];

int main(int argc, char **argv) {
    uint64_t limit = size_argument(argc, argv), primes = 0;
    require(limit <= UINT32_MAX, "the limit must fit in 32 bits");
    for (uint64_t p = 2; p * p < sizeof small_composite; p++)
        for (uint64_t multiple = p * p; multiple < sizeof small_composite; multiple += p)
            small_composite[multiple] = 1;

    for (uint64_t start = 2; start <= limit; start += WINDOW) {
        uint64_t end = start + WINDOW <= limit ? start + WINDOW : limit + 1;
        memset(composite, 0, end - start);
        for (uint64_t p = 2; p * p < end; p++) {
            if (small_composite[p])
                continue;
            for (uint64_t multiple = p * p >= start ? p * p : (start + p - 1) / p * p; multiple < end; multiple += p)
                composite[multiple - start] = 1;
        }
        for (uint64_t number = start; number < end; number++)
            primes += !composite[number - start];
    }
    printf("%llu primes\n", (unsigned long long)primes);
}
