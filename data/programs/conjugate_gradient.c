/* Solves SIZE sparse equations by conjugate gradients. A "damped" grid takes few rounds; an "undamped" one, many. */
#include <math.h>

#include "common.h"

static size_t count, width;
static double diagonal;

/* Each unknown is tied to its four neighbours in a grid that is wound like a helix. */
static void apply_matrix(const double *from, double *to) {
    for (size_t i = 0; i < count; i++)
        to[i] = diagonal * from[i] - (i >= 1 ? from[i - 1] : 0) - (i + 1 < count ? from[i + 1] : 0) -
                (i >= width ? from[i - width] : 0) - (i + width < count ? from[i + width] : 0);
}

static double dot(const double *a, const double *b) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

int main(int argc, char **argv) {
    count = size_argument(argc, argv);
    width = (size_t)sqrt((double)count);
    diagonal = type_is(argc, argv, "damped") ? 4.02 : 4;
    double *truth = zeroed(5 * count, sizeof *truth), *solution = truth + count, *residual = solution + count;
    double *direction = residual + count, *image = direction + count, worst = 0;
    for (size_t i = 0; i < count; i++)
        truth[i] = next_fraction();
    apply_matrix(truth, residual);
    memcpy(direction, residual, count * sizeof *direction);

    size_t rounds = 0;
    for (double miss = dot(residual, residual); miss > 1e-16; rounds++) {
        apply_matrix(direction, image);
        double step = miss / dot(direction, image), last_miss = miss;
        for (size_t i = 0; i < count; i++) {
            solution[i] += step * direction[i];
            residual[i] -= step * image[i];
        }
        miss = dot(residual, residual);
        for (size_t i = 0; i < count; i++)
            direction[i] = residual[i] + miss / last_miss * direction[i];
    }
    for (size_t i = 0; i < count; i++)
        worst = fmax(worst, fabs(solution[i] - truth[i]));
    require(worst < 1e-4, "the solution is wrong");
    printf("largest error %g after %zu rounds\n", worst, rounds);
}
