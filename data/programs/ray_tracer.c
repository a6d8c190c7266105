/* Renders a SIZE by SIZE picture of balls in a round room, with shadows. The surfaces are "matte" or "mirrors". */
#include <math.h>

#include "common.h"

struct vector {
    double x, y, z;
};

static const struct vector lamp = {3, 6, 0};
static const struct ball {
    struct vector centre;
    double radius, shade;
} balls[] = {
    {{0, 0, 0}, 12, 0.5},   {{0, 0, 6}, 1.5, 0.9}, {{-3, 1, 7}, 1.2, 0.7}, {{3, -1, 6}, 1.0, 0.6},
    {{1, 3, 8}, 1.4, 0.8},  {{0, -6, 6}, 4, 0.4},  {{-2, -1, 4}, 0.6, 1},  {{2, 2, 4}, 0.5, 0.3},
};

static double dot(struct vector a, struct vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static struct vector moved(struct vector from, struct vector along, double by) {
    return (struct vector){from.x + along.x * by, from.y + along.y * by, from.z + along.z * by};
}
static struct vector unit(struct vector v) { return moved((struct vector){0, 0, 0}, v, 1 / sqrt(dot(v, v))); }

/* The first ball within `*reach`, which becomes the distance to it. */
static const struct ball *first_hit(struct vector from, struct vector ray, double *reach) {
    const struct ball *hit = NULL;
    for (const struct ball *ball = balls; ball < balls + COUNT_OF(balls); ball++) {
        struct vector gap = moved(ball->centre, from, -1);
        double middle = dot(gap, ray), inside = middle * middle - dot(gap, gap) + ball->radius * ball->radius;
        if (inside < 0)
            continue;
        double distance = middle - sqrt(inside) > 1e-6 ? middle - sqrt(inside) : middle + sqrt(inside);
        if (distance > 1e-6 && distance < *reach)
            *reach = distance, hit = ball;
    }
    return hit;
}

static double trace(struct vector from, struct vector ray, int bounces) {
    double distance = INFINITY;
    const struct ball *ball = first_hit(from, ray, &distance);
    if (ball == NULL)
        return 0;
    struct vector spot = moved(from, ray, distance), normal = unit(moved(spot, ball->centre, -1));
    struct vector to_lamp = moved(lamp, spot, -1), lamp_ray = unit(to_lamp);
    double reach = dot(to_lamp, lamp_ray);
    double light = first_hit(spot, lamp_ray, &reach) ? 0 : ball->shade * fabs(dot(normal, lamp_ray));
    return bounces ? (light + trace(spot, moved(ray, normal, -2 * dot(ray, normal)), bounces - 1)) / 2 : light;
}

int main(int argc, char **argv) {
    double side = (double)size_argument(argc, argv), light = 0;
    int bounces = type_is(argc, argv, "mirrors") ? 3 : 0;
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++)
            light += trace((struct vector){0, 0, 0}, unit((struct vector){column - side / 2, row - side / 2, side}),
                           bounces);
    printf("mean brightness %f\n", light / (side * side));
}
