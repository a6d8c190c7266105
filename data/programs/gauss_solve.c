/* Solves SIZE linear equations by Gaussian elimination. The diagonal dominates, so no pivoting is needed. */
#include <math.h>

#include "common.h"

#define MOST_UNKNOWNS 2048

static double rows[MOST_UNKNOWNS][MOST_UNKNOWNS + 1];
static double solution[MOST_UNKNOWNS];

int main(int argc, char **argv) {
    size_t n = size_argument(argc, argv);
    require(n <= MOST_UNKNOWNS, "at most 2048 unknowns fit");
    /* Each right-hand side is the sum of its row, so every unknown is 1. */
    for (size_t row = 0; row < n; row++)
        for (size_t column = 0; column < n; column++) {
            rows[row][column] = row == column ? (double)n : next_fraction();
            rows[row][n] += rows[row][column];
        }

    for (size_t pivot = 0; pivot < n; pivot++)
        for (size_t row = pivot + 1; row < n; row++) {
            double factor = rows[row][pivot] / rows[pivot][pivot];
            for (size_t column = pivot; column <= n; column++)
                rows[row][column] -= factor * rows[pivot][column];
        }
    double worst = 0;
    for (size_t row = n; row-- > 0;) {
        double rest = rows[row][n];
        for (size_t column = row + 1; column < n; column++)
            rest -= rows[row][column] * solution[column];
        solution[row] = rest / rows[row][row];
        worst = fmax(worst, fabs(solution[row] - 1));
    }
    printf("largest error %g\n", worst);
}
