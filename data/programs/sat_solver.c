/* Decides four random 3-SAT formulas of SIZE variables by backtracking. The time is exponential, and erratic. */
#include "common.h"

#define FORMULAS 4
#define MOST_VARIABLES 256

/* Literal 2v is variable v, and 2v + 1 is its negation. */
static int clauses[5 * MOST_VARIABLES][3];
static size_t literal_count, clause_count, branches;

static int satisfiable(const char *known) {
    char holds[2 * MOST_VARIABLES];
    int votes[2 * MOST_VARIABLES], best = 0;
    memcpy(holds, known, sizeof holds);
    for (int forced = 1; forced;) {
        forced = 0;
        memset(votes, 0, sizeof votes);
        for (size_t c = 0; c < clause_count; c++) {
            if (holds[clauses[c][0]] || holds[clauses[c][1]] || holds[clauses[c][2]])
                continue;
            int open[3], open_count = 0;
            for (int i = 0; i < 3; i++)
                if (!holds[clauses[c][i] ^ 1])
                    open[open_count++] = clauses[c][i];
            if (open_count == 0)
                return 0;
            if (open_count == 1)
                holds[open[0]] = forced = 1;
            for (int i = 0; i < open_count; i++)
                votes[open[i]] += open_count == 2 ? 4 : 1;
        }
    }
    for (size_t literal = 0; literal < literal_count; literal++)
        best = votes[literal] > votes[best] ? (int)literal : best;
    if (votes[best] == 0)
        return 1;
    branches++;
    holds[best] = 1;
    if (satisfiable(holds))
        return 1;
    holds[best] = 0;
    holds[best ^ 1] = 1;
    return satisfiable(holds);
}

int main(int argc, char **argv) {
    size_t variables = size_argument(argc, argv), satisfied = 0;
    require(variables <= MOST_VARIABLES, "at most 256 variables fit");
    literal_count = 2 * variables;
    clause_count = variables * 43 / 10; /* Near the ratio at which formulas are hardest. */
    for (int formula = 0; formula < FORMULAS; formula++) {
        for (size_t i = 0; i < 3 * clause_count; i++)
            clauses[i / 3][i % 3] = (int)(next_random() % literal_count);
        satisfied += satisfiable((char[2 * MOST_VARIABLES]){0});
    }
    printf("%zu of %d can be satisfied, %zu branches\n", satisfied, FORMULAS, branches);
}
