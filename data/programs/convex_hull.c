/* Gift-wraps SIZE points in a "square" or a "disc". Each corner costs a pass over them, and a disc has many more. */
#include "common.h"

#define RADIUS (1 << 29)

struct point {
    int64_t x, y;
};

/* Positive if `c` is to the left of the line from `a` to `b`. Whole numbers keep it exact. */
static int64_t turn(struct point a, struct point b, struct point c) {
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static int64_t squared_gap(struct point a, struct point b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv), first = 0, corners = 0;
    struct point *points = zeroed(count, sizeof *points), middle = {RADIUS, RADIUS};
    int disc = type_is(argc, argv, "disc");
    for (size_t i = 0; i < count; i++) {
        do {
            points[i].x = next_random() % (2 * RADIUS);
            points[i].y = next_random() % (2 * RADIUS);
        } while (disc && squared_gap(points[i], middle) > (int64_t)RADIUS * RADIUS);
        if (points[i].x < points[first].x || (points[i].x == points[first].x && points[i].y < points[first].y))
            first = i;
    }

    double area = 0;
    struct point corner = points[first];
    do {
        struct point next = corner;
        for (size_t i = 0; i < count; i++) {
            int64_t side = turn(corner, next, points[i]);
            if (side < 0 || (side == 0 && squared_gap(corner, points[i]) > squared_gap(corner, next)))
                next = points[i];
        }
        area += (double)turn(middle, corner, next) / 2 / RADIUS / RADIUS;
        corner = next;
        require(++corners <= count, "the hull does not close");
    } while (squared_gap(corner, points[first]) > 0);
    printf("%zu corners, area %f\n", corners, area);
}
