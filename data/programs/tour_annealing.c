/* Shortens a round trip through SIZE cities by simulated annealing. Each move reverses a stretch of the trip. */
#include <math.h>

#include "common.h"

#define TRIES_PER_CITY 40

static struct city {
    double x, y;
} tour[4096];
static size_t count;

static double gap(size_t from, size_t to) {
    struct city a = tour[from % count], b = tour[to % count];
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static double tour_length(void) {
    double length = 0;
    for (size_t i = 0; i < count; i++)
        length += gap(i, i + 1);
    return length;
}

static void reverse(size_t first, size_t last) {
    for (; first < last; first++, last--) {
        struct city kept = tour[first];
        tour[first] = tour[last];
        tour[last] = kept;
    }
}

int main(int argc, char **argv) {
    count = size_argument(argc, argv);
    require(count <= COUNT_OF(tour), "at most 4096 cities fit");
    for (size_t i = 0; i < count; i++) {
        tour[i].x = next_fraction();
        tour[i].y = next_fraction();
    }

    double length = tour_length();
    for (double heat = 0.3; heat > 0.3 / (double)count; heat *= 0.93)
        for (size_t tries = 0; tries < TRIES_PER_CITY * count; tries++) {
            size_t a = next_random() % count, b = next_random() % count;
            if (a >= b)
                continue;
            double change = gap(a, b) + gap(a + 1, b + 1) - gap(a, a + 1) - gap(b, b + 1);
            if (change < 0 || next_fraction() < exp(-change / heat)) {
                reverse(a + 1, b);
                length += change;
            }
        }
    require(fabs(length - tour_length()) < 1e-6, "the moves do not add up to the length");
    printf("length %f\n", length);
}
