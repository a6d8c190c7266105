/* Moves SIZE stars for ten steps. Each pulls on every other, so the time is quadratic. */
#include <math.h>

#include "common.h"

#define STEPS 10
#define STEP_TIME 0.01
#define SOFTENING 1e-3 /* Keeps the pull finite when two stars meet. */

static struct star {
    double mass, place[3], velocity[3];
} stars[8192];

static void attract(struct star *a, struct star *b) {
    double gap[3], squared = SOFTENING;
    for (int axis = 0; axis < 3; axis++) {
        gap[axis] = b->place[axis] - a->place[axis];
        squared += gap[axis] * gap[axis];
    }
    double pull = STEP_TIME / (squared * sqrt(squared));
    for (int axis = 0; axis < 3; axis++) {
        a->velocity[axis] += gap[axis] * pull * b->mass;
        b->velocity[axis] -= gap[axis] * pull * a->mass;
    }
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv);
    require(count <= COUNT_OF(stars), "at most 8192 stars fit");
    for (size_t i = 0; i < count; i++) {
        stars[i].mass = (0.5 + next_fraction()) / (double)count;
        for (int axis = 0; axis < 3; axis++)
            stars[i].place[axis] = next_fraction();
    }

    for (int step = 0; step < STEPS; step++)
        for (size_t i = 0; i < count; i++) {
            for (size_t j = i + 1; j < count; j++)
                attract(&stars[i], &stars[j]);
            for (int axis = 0; axis < 3; axis++)
                stars[i].place[axis] += stars[i].velocity[axis] * STEP_TIME;
        }
    double energy = 0;
    for (int axis = 0; axis < 3; axis++) {
        double momentum = 0;
        for (size_t i = 0; i < count; i++) {
            momentum += stars[i].mass * stars[i].velocity[axis];
            energy += stars[i].mass * pow(stars[i].velocity[axis], 2) / 2;
        }
        require(fabs(momentum) < 1e-9, "momentum was not conserved");
    }
    printf("kinetic energy %g\n", energy);
}
