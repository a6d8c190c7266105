/* Plays Connect Four against a slow, random opponent. It judges each possible move by SIZE random games. */
#include <unistd.h>

#include "common.h"

enum { GAMES = 3, COLUMNS = 7, ROWS = 6 };

/* A column takes ROWS + 1 bits. The spare one keeps lines from wrapping around. */
struct board {
    uint64_t discs[2];
    int heights[COLUMNS], moves, winner; /* The winner is 1 for the program, -1 for its opponent and 0 for neither. */
};

static int is_over(const struct board *board) { return board->winner != 0 || board->moves == COLUMNS * ROWS; }

static void drop(struct board *board, int column) {
    static const int directions[] = {1, ROWS, ROWS + 1, ROWS + 2};
    int player = board->moves++ % 2;
    uint64_t discs = board->discs[player] |= 1ull << (column * (ROWS + 1) + board->heights[column]++);
    for (size_t d = 0; d < COUNT_OF(directions); d++) {
        uint64_t pairs = discs & discs >> directions[d];
        if (pairs & pairs >> 2 * directions[d])
            board->winner = player == 0 ? 1 : -1;
    }
}

static void drop_anywhere(struct board *board) {
    int column = (int)(next_random() % COLUMNS);
    while (board->heights[column] == ROWS)
        column = (column + 1) % COLUMNS;
    drop(board, column);
}

static int best_column(const struct board *board, long trials) {
    long scores[COLUMNS] = {0}, best = -1;
    for (int column = 0; column < COLUMNS; column++) {
        if (board->heights[column] == ROWS)
            continue;
        for (long i = 0; i < trials; i++) {
            struct board trial = *board;
            for (drop(&trial, column); !is_over(&trial);)
                drop_anywhere(&trial);
            scores[column] += trial.winner;
        }
        best = best < 0 || scores[column] > scores[best] ? column : best;
    }
    return (int)best;
}

int main(int argc, char **argv) {
    long trials = (long)size_argument(argc, argv), wins = 0, moves = 0;
    for (struct board games[GAMES] = {0}, *board = games; board < games + GAMES; wins += board++->winner == 1)
        for (; !is_over(board); moves++)
            if (board->moves % 2 == 0)
                drop(board, best_column(board, trials));
            else
                usleep(15000 + next_random() % 30000), drop_anywhere(board);
    printf("won %ld of %d games in %ld moves\n", wins, GAMES, moves);
}
