/* Estimates the volume of the unit ball from SIZE random points, in a "plane" or in a "hyperspace" of 8 axes. */
#include "common.h"

int main(int argc, char **argv) {
    size_t points = size_argument(argc, argv), inside = 0;
    int axes = type_is(argc, argv, "hyperspace") ? 8 : 2;
    for (size_t i = 0; i < points; i++) {
        double squared = 0;
        for (int axis = 0; axis < axes; axis++) {
            double coordinate = next_fraction();
            squared += coordinate * coordinate;
        }
        inside += squared <= 1;
    }
    printf("volume %f\n", (double)inside / (double)points * (1 << axes));
}
