/* Squares a SIZE by SIZE matrix, which is "dense" or "sparse". Zeroes are skipped. */
#include "common.h"

int main(int argc, char **argv) {
    size_t n = size_argument(argc, argv);
    double filled_share = type_is(argc, argv, "sparse") ? 0.1 : 1.0, trace = 0;
    double *matrix = zeroed(n * n, sizeof *matrix), *square = zeroed(n * n, sizeof *square);
    for (size_t i = 0; i < n * n; i++)
        matrix[i] = next_fraction() < filled_share ? next_fraction() : 0;

    for (size_t row = 0; row < n; row++)
        for (size_t k = 0; k < n; k++) {
            double factor = matrix[row * n + k];
            for (size_t column = 0; factor != 0 && column < n; column++)
                square[row * n + column] += factor * matrix[k * n + column];
        }
    for (size_t i = 0; i < n; i++)
        trace += square[i * n + i];
    printf("trace %f\n", trace);
}
