/* Multiplies two numbers of SIZE digits, by the quadratic "school" method or by "karatsuba". */
#include "common.h"

#define CHECK_PRIME 1000000007

/* Adds to `product`, and leaves the carries for later. Unsigned wrap-around in the middle terms cancels out. */
static void multiply(const uint64_t *a, const uint64_t *b, uint64_t *product, size_t digits, size_t split_above) {
    if (digits <= split_above) {
        for (size_t i = 0; i < digits; i++)
            for (size_t j = 0; j < digits; j++)
                product[i + j] += a[i] * b[j];
        return;
    }
    size_t low = (digits + 1) / 2, high = digits - low;
    uint64_t *lows = zeroed(6 * low, sizeof *lows), *highs = lows + 2 * low;
    uint64_t *a_sum = highs + 2 * low, *b_sum = a_sum + low;
    for (size_t i = 0; i < low; i++) {
        a_sum[i] = a[i] + (i < high ? a[low + i] : 0);
        b_sum[i] = b[i] + (i < high ? b[low + i] : 0);
    }
    multiply(a, b, lows, low, split_above);
    multiply(a + low, b + low, highs, high, split_above);
    multiply(a_sum, b_sum, product + low, low, split_above);
    for (size_t i = 0; i < 2 * low; i++) {
        product[i] += lows[i];
        product[low + i] -= lows[i] + highs[i];
        if (i < 2 * high)
            product[2 * low + i] += highs[i];
    }
    free(lows);
}

static uint64_t residue(const uint64_t *number, size_t digits) {
    uint64_t rest = 0;
    while (digits-- > 0)
        rest = (10 * rest + number[digits]) % CHECK_PRIME;
    return rest;
}

int main(int argc, char **argv) {
    size_t digits = size_argument(argc, argv);
    uint64_t *a = zeroed(2 * digits, sizeof *a), *b = a + digits, *product = zeroed(2 * digits, sizeof *product);
    for (size_t i = 0; i < 2 * digits; i++)
        a[i] = next_random() % 10;
    multiply(a, b, product, digits, type_is(argc, argv, "karatsuba") ? 32 : digits);
    for (size_t i = 0; i + 1 < 2 * digits; i++) {
        product[i + 1] += product[i] / 10;
        product[i] %= 10;
    }
    uint64_t rest = residue(product, 2 * digits);
    require(rest == residue(a, digits) * residue(b, digits) % CHECK_PRIME, "the product is wrong");
    printf("%llu modulo %d\n", (unsigned long long)rest, CHECK_PRIME);
}
