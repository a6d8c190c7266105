/* Groups SIZE scattered points by k-means. It stops when no point changes its group, which is hard to foresee. */
#include <math.h>

#include "common.h"

#define AXES 6
#define GROUPS 12

struct point {
    double place[AXES];
    int group;
};

static double centres[GROUPS][AXES];

static int nearest_group(const struct point *point) {
    int nearest = 0;
    double least = INFINITY;
    for (int group = 0; group < GROUPS; group++) {
        double squared = 0;
        for (int axis = 0; axis < AXES; axis++)
            squared += pow(point->place[axis] - centres[group][axis], 2);
        if (squared < least)
            least = squared, nearest = group;
    }
    return nearest;
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv), rounds = 0, moves = 0;
    struct point *points = zeroed(count, sizeof *points);
    for (size_t i = 0; i < count; i++)
        for (int axis = 0; axis < AXES; axis++) {
            points[i].place[axis] = next_fraction();
            if (i < GROUPS)
                centres[i][axis] = points[i].place[axis];
        }

    for (size_t moves_before = SIZE_MAX; moves != moves_before; rounds++) {
        double sums[GROUPS][AXES] = {{0}}, members[GROUPS] = {0};
        moves_before = moves;
        for (struct point *point = points; point < points + count; point++) {
            int group = nearest_group(point);
            moves += group != point->group;
            point->group = group;
            members[group]++;
            for (int axis = 0; axis < AXES; axis++)
                sums[group][axis] += point->place[axis];
        }
        for (int group = 0; group < GROUPS; group++)
            for (int axis = 0; axis < AXES && members[group] > 0; axis++)
                centres[group][axis] = sums[group][axis] / members[group];
    }
    printf("%zu moves in %zu rounds\n", moves, rounds);
}
