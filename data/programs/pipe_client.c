/* Follows SIZE Collatz sequences. It asks a slow server for each batch of starting points, through pipes. */
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

#define BATCH 25000
#define SERVER_DELAY_US 3000

static void serve(int requests, int replies) {
    char request;
    for (uint64_t start = 1; read(requests, &request, 1) == 1; start += BATCH) {
        usleep(SERVER_DELAY_US);
        require(write(replies, &start, sizeof start) == sizeof start, "cannot reply");
    }
}

int main(int argc, char **argv) {
    size_t left = size_argument(argc, argv), steps = 0;
    int requests[2], replies[2];
    require(pipe(requests) == 0 && pipe(replies) == 0, "cannot make the pipes");
    pid_t server = fork();
    require(server >= 0, "cannot start the server");
    close(requests[server == 0 ? 1 : 0]);
    close(replies[server == 0 ? 0 : 1]);
    if (server == 0) {
        serve(requests[0], replies[1]);
        return 0;
    }

    while (left > 0) {
        uint64_t start;
        require(write(requests[1], "?", 1) == 1, "cannot ask the server");
        require(read(replies[0], &start, sizeof start) == sizeof start, "the server did not reply");
        for (uint64_t first = start; first < start + BATCH && left > 0; first++, left--)
            for (uint64_t value = first; value != 1; steps++)
                value = value % 2 ? 3 * value + 1 : value / 2;
    }
    close(requests[1]);
    waitpid(server, NULL, 0);
    printf("%zu steps\n", steps);
}
