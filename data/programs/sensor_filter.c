/* Smooths SIZE samples with an adaptive filter, and waits for the sensor before each frame of them. */
#include <math.h>
#include <poll.h>

#include "common.h"

#define FRAME 16384
#define TAPS 64
#define SENSOR_DELAY_MS 5

static double weights[TAPS] = {[TAPS - 1] = 1};
static double samples[TAPS + FRAME];

/* Predicts a sample from those before it, learns from the miss, and returns it. */
static double adapt(const double *earlier) {
    double miss = earlier[TAPS];
    for (int tap = 0; tap < TAPS; tap++)
        miss -= weights[tap] * earlier[tap];
    for (int tap = 0; tap < TAPS; tap++)
        weights[tap] += 0.002 * miss * earlier[tap];
    return miss;
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv);
    double squared_misses = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = i % FRAME;
        if (at == 0) {
            poll(NULL, 0, SENSOR_DELAY_MS);
            memcpy(samples, samples + FRAME, TAPS * sizeof *samples);
        }
        samples[TAPS + at] = sin((double)i / 20) + next_fraction() / 10;
        squared_misses += pow(adapt(samples + at), 2);
    }
    printf("noise %f\n", sqrt(squared_misses / (double)count));
}
