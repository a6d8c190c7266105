/* Factors 400 products of two primes near SIZE, by Pollard's rho. The time grows as the square root of SIZE. */
#include "common.h"

#define PRODUCTS 400

static uint64_t prime_from(uint64_t number) {
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            number++, divisor = 1;
    return number;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b == 0 ? a : common_divisor(b, a % b); }

static uint64_t step(uint64_t value, uint64_t offset, uint64_t modulus) {
    return (uint64_t)(((unsigned __int128)value * value + offset) % modulus);
}

static uint64_t factor_of(uint64_t product) {
    /* A walk may meet itself modulo both primes at once. Another offset then gives another walk. */
    for (uint64_t offset = 1;; offset++) {
        uint64_t tortoise = 2, hare = 2, divisor = 1;
        while (divisor == 1) {
            tortoise = step(tortoise, offset, product);
            hare = step(step(hare, offset, product), offset, product);
            divisor = common_divisor(product, tortoise > hare ? tortoise - hare : hare - tortoise);
        }
        if (divisor != product)
            return divisor;
    }
}

int main(int argc, char **argv) {
    uint64_t size = size_argument(argc, argv), total = 0;
    require(size <= 2000000000, "the size can be at most 2e9");
    for (int i = 0; i < PRODUCTS; i++) {
        uint64_t smaller = prime_from(size + 2 + next_random() % size), larger = prime_from(smaller + 1);
        uint64_t factor = factor_of(smaller * larger);
        require(factor == smaller || factor == larger, "that is not a factor");
        total += factor;
    }
    printf("the factors add up to %llu\n", (unsigned long long)total);
}
