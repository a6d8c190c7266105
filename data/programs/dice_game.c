/* Plays SIZE games of snakes and ladders with one die, on a board of 500 squares. */
#include "common.h"

#define GOAL 500

/* Where a square sends the player; 0 for an ordinary one. */
static const int jumps[GOAL + 6] = {
    [4] = 61,    [27] = 140,  [58] = 12,   [93] = 205,  [131] = 77,  [166] = 290, [212] = 149,
    [248] = 371, [283] = 190, [319] = 402, [356] = 244, [411] = 468, [447] = 305, [493] = 388,
};
static uint32_t games_by_length[4096];

int main(int argc, char **argv) {
    size_t games = size_argument(argc, argv), commonest = 0;
    for (size_t game = 0; game < games; game++) {
        size_t throws = 0;
        for (int square = 0; square < GOAL; throws++) {
            square += 1 + (int)(next_random() % 6);
            if (jumps[square])
                square = jumps[square];
        }
        if (throws < COUNT_OF(games_by_length) && ++games_by_length[throws] > games_by_length[commonest])
            commonest = throws;
    }
    printf("most often %zu throws\n", commonest);
}
