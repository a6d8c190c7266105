/* Makes SIZE transfers between accounts, and forces the balances to disk after each batch. */
#include <unistd.h>

#include "common.h"

#define BATCH 8000000

static int64_t balances[1024] = {1000000000};

int main(int argc, char **argv) {
    size_t transfers = size_argument(argc, argv);
    FILE *journal = tmpfile();
    require(journal != NULL, "cannot make the journal");
    for (size_t done = 1; done <= transfers; done++) {
        int64_t *payer = &balances[next_random() % COUNT_OF(balances)];
        int64_t amount = *payer / (2 + next_random() % 8);
        *payer -= amount;
        balances[next_random() % COUNT_OF(balances)] += amount;
        if (done % BATCH == 0 || done == transfers) {
            require(fwrite(balances, sizeof balances, 1, journal) == 1, "cannot write the journal");
            require(fflush(journal) == 0 && fsync(fileno(journal)) == 0, "cannot commit the journal");
        }
    }
    printf("the first account holds %lld\n", (long long)balances[0]);
}
