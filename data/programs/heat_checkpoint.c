/* Spreads heat over a plate for SIZE steps, and forces a checkpoint to disk after each quarter of them. */
#include <unistd.h>

#include "common.h"

#define SIDE 256

static double plates[2][SIDE][SIDE];

static void step(double from[SIDE][SIDE], double to[SIDE][SIDE]) {
    for (int row = 1; row < SIDE - 1; row++)
        for (int at = 1; at < SIDE - 1; at++)
            to[row][at] = (from[row - 1][at] + from[row + 1][at] + from[row][at - 1] + from[row][at + 1]) / 4;
}

int main(int argc, char **argv) {
    size_t steps = size_argument(argc, argv);
    FILE *checkpoints = tmpfile();
    require(checkpoints != NULL, "cannot make the checkpoint file");
    for (int row = 0; row < SIDE; row++)
        for (int at = 0; at < SIDE; at++)
            plates[0][row][at] = plates[1][row][at] = row == 0 ? 100 : 20;

    for (size_t done = 1; done <= steps; done++) {
        step(plates[(done - 1) % 2], plates[done % 2]);
        if (4 * done / steps != 4 * (done - 1) / steps) {
            require(fwrite(plates[done % 2], sizeof plates[0], 1, checkpoints) == 1, "cannot write a checkpoint");
            require(fflush(checkpoints) == 0 && fsync(fileno(checkpoints)) == 0, "cannot sync a checkpoint");
        }
    }
    printf("%f degrees in the middle\n", plates[steps % 2][SIDE / 2][SIDE / 2]);
}
