/* Moves and draws SIZE bouncing sprites, "small" or "large", for one second at 60 frames a second. */
#include <errno.h>
#include <time.h>

#include "common.h"

#define FRAMES_PER_SECOND 60
#define SIDE 256

struct sprite {
    float place[2], velocity[2];
};

static unsigned char screen[SIDE][SIDE];

/* Deadlines are absolute, so a longer burst leaves a shorter wait. */
static void wait_for_frame(struct timespec start, long frame) {
    long long nanoseconds = start.tv_nsec + frame * 1000000000LL / FRAMES_PER_SECOND;
    struct timespec due = {start.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) == EINTR)
        continue;
}

static void move_and_draw(struct sprite *sprite, int width) {
    for (int axis = 0; axis < 2; axis++) {
        float next = sprite->place[axis] + sprite->velocity[axis];
        if (next < 0 || next > SIDE - width)
            sprite->velocity[axis] *= -1;
        else
            sprite->place[axis] = next;
    }
    for (int row = 0; row < width; row++)
        for (int column = 0; column < width; column++)
            screen[(int)sprite->place[0] + row][(int)sprite->place[1] + column] += 1 + (row ^ column);
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv), brightness = 0;
    int width = type_is(argc, argv, "large") ? 12 : 4;
    struct sprite *sprites = zeroed(count, sizeof *sprites);
    for (size_t i = 0; i < count; i++)
        for (int axis = 0; axis < 2; axis++) {
            sprites[i].place[axis] = (float)(next_fraction() * (SIDE - width));
            sprites[i].velocity[axis] = (float)(next_fraction() * 8 - 4);
        }

    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long frame = 1; frame <= FRAMES_PER_SECOND; frame++) {
        memset(screen, 0, sizeof screen);
        for (size_t i = 0; i < count; i++)
            move_and_draw(&sprites[i], width);
        for (int at = 0; at < SIDE; at++)
            brightness += screen[at][at];
        wait_for_frame(start, frame);
    }
    printf("brightness %zu along the diagonal\n", brightness);
}
