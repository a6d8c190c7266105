/* Recalculates a sheet of SIZE rows after each of a person's edits. Its formulas are "short" sums or "running" ones. */
#include <unistd.h>

#include "common.h"

#define EDITS 16
#define COLUMNS 6
#define SHORT_RANGE 200

/* Outside the first column, a cell is the sum of the cells to its left, from `first_row` down to its own row. */
struct cell {
    uint64_t value;
    size_t first_row;
};

static struct cell sheet[COLUMNS][16384];

static void recalculate(size_t from_row, size_t rows) {
    for (int column = 1; column < COLUMNS; column++)
        for (size_t row = from_row; row < rows; row++) {
            uint64_t sum = 0;
            for (size_t source = sheet[column][row].first_row; source <= row; source++)
                sum += sheet[column - 1][source].value;
            sheet[column][row].value = sum;
        }
}

int main(int argc, char **argv) {
    size_t rows = size_argument(argc, argv), range = type_is(argc, argv, "running") ? rows : SHORT_RANGE;
    require(rows <= COUNT_OF(sheet[0]), "at most 16384 rows fit");
    for (size_t row = 0; row < rows; row++) {
        sheet[0][row].value = next_random() % 1000;
        for (int column = 1; column < COLUMNS; column++)
            sheet[column][row].first_row = row >= range ? row + 1 - range : 0;
    }
    recalculate(0, rows);

    uint64_t checksum = 0;
    for (int edit = 0; edit < EDITS; edit++) {
        usleep(10000 + next_random() % 40000);
        size_t row = next_random() % rows;
        sheet[0][row].value = next_random() % 1000;
        recalculate(row, rows);
        for (; row < rows; row++)
            checksum += sheet[COLUMNS - 1][row].value;
    }
    printf("checksum %llu\n", (unsigned long long)checksum);
}
