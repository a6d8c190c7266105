/* Finds the loudest tone in SIZE samples by FFT. They are padded to a power of two, so the time rises in steps. */
#include <complex.h>
#include <math.h>

#include "common.h"

static void transform(const double complex *from, double complex *to, size_t count, size_t stride) {
    if (count == 1) {
        *to = *from;
        return;
    }
    size_t half = count / 2;
    transform(from, to, half, 2 * stride);
    transform(from + stride, to + half, half, 2 * stride);
    double complex turn = cexp(-I * M_PI / (double)half), twiddle = 1;
    for (size_t k = 0; k < half; k++, twiddle *= turn) {
        double complex odd = twiddle * to[half + k];
        to[half + k] = to[k] - odd;
        to[k] += odd;
    }
}

static double power(double complex value) { return creal(value * conj(value)); }

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv), padded = 1, loudest = 0;
    while (padded < count)
        padded *= 2;
    double complex *samples = zeroed(padded, sizeof *samples), *spectrum = zeroed(padded, sizeof *spectrum);
    double sample_energy = 0, spectrum_energy = 0;
    for (size_t i = 0; i < count; i++) {
        samples[i] = sin(2 * M_PI * 0.11 * (double)i) + next_fraction() - 0.5;
        sample_energy += power(samples[i]);
    }

    transform(samples, spectrum, padded, 1);
    for (size_t k = 0; k < padded; k++) {
        spectrum_energy += power(spectrum[k]) / (double)padded;
        if (k <= padded / 2 && power(spectrum[k]) > power(spectrum[loudest]))
            loudest = k;
    }
    require(fabs(spectrum_energy / sample_energy - 1) < 1e-6, "the transform did not keep the energy");
    printf("%f cycles a sample, energy %f\n", (double)loudest / (double)padded, spectrum_energy);
}
