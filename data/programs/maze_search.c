/* Breadth-first search from the middle of a SIZE by SIZE maze, which is "open" or "walled". */
#include "common.h"

static const int steps[][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}, {1, 1}, {1, -1}, {-1, 1}, {-1, -1}};

int main(int argc, char **argv) {
    long side = (long)size_argument(argc, argv);
    double wall_share = type_is(argc, argv, "walled") ? 0.35 : 0.02;
    char *closed = zeroed(side * side, 1);
    uint32_t *queue = zeroed(side * side, sizeof *queue);
    for (long cell = 0; cell < side * side; cell++)
        closed[cell] = next_fraction() < wall_share;

    size_t head = 0, tail = 1;
    queue[0] = (uint32_t)(side / 2 * side + side / 2);
    closed[queue[0]] = 1;
    for (; head < tail; head++)
        for (size_t s = 0; s < COUNT_OF(steps); s++) {
            long row = queue[head] / side + steps[s][0], column = queue[head] % side + steps[s][1];
            if (row < 0 || row >= side || column < 0 || column >= side || closed[row * side + column])
                continue;
            closed[row * side + column] = 1;
            queue[tail++] = (uint32_t)(row * side + column);
        }
    printf("%zu cells can be reached\n", tail);
}
