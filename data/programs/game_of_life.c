/* Runs Conway's Life for SIZE generations on a SIZE by SIZE board, so the time is cubic. */
#include "common.h"

#define LONGEST_SIDE 1022

/* A rim of dead cells spares the tests for an edge. */
static unsigned char boards[2][LONGEST_SIDE + 2][LONGEST_SIDE + 2];
static const unsigned char lives_on[2][9] = {{[3] = 1}, {[2] = 1, [3] = 1}};

int main(int argc, char **argv) {
    size_t side = size_argument(argc, argv), alive = 0;
    require(side <= LONGEST_SIDE, "the side can be at most 1022");
    for (size_t row = 1; row <= side; row++)
        for (size_t at = 1; at <= side; at++)
            boards[0][row][at] = next_fraction() < 0.3;

    for (size_t generation = 0; generation < side; generation++) {
        alive = 0;
        for (size_t row = 1; row <= side; row++) {
            const unsigned char *above = boards[generation % 2][row - 1], *here = boards[generation % 2][row];
            const unsigned char *below = boards[generation % 2][row + 1];
            for (size_t at = 1; at <= side; at++) {
                int neighbours = above[at - 1] + above[at] + above[at + 1] + here[at - 1] + here[at + 1] +
                                 below[at - 1] + below[at] + below[at + 1];
                alive += boards[(generation + 1) % 2][row][at] = lives_on[here[at]][neighbours];
            }
        }
    }
    printf("%zu cells are alive\n", alive);
}
