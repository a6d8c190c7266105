/* Relays SIZE messages from four slow clients to all of them, over socket pairs. It masks banned words in each. */
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

#define CLIENTS 4

static char message[2048], heard[2048], banned_words[1024][4];
static struct pollfd server_ends[CLIENTS];
static int client_ends[CLIENTS], masked;

static void play_all_clients(size_t count) {
    for (size_t i = 0; i < count; i++) {
        usleep(1000 + next_random() % 8000);
        ssize_t length = sizeof message / 2 + next_random() % (sizeof message / 2);
        require(write(client_ends[i % CLIENTS], message, length) == length, "cannot send a message");
        for (int client = 0; client < CLIENTS; client++)
            require(read(client_ends[client], heard, sizeof heard) == length, "a client missed a message");
    }
}

static void relay(int sender) {
    ssize_t length = read(sender, message, sizeof message);
    require(length > 0, "a client has gone");
    for (size_t word = 0; word < COUNT_OF(banned_words); word++)
        for (char *at = message; at + sizeof *banned_words <= message + length; at++)
            if (memcmp(at, banned_words[word], sizeof *banned_words) == 0)
                memset(at, '*', sizeof *banned_words), masked++;
    for (int client = 0; client < CLIENTS; client++)
        require(write(server_ends[client].fd, message, length) == length, "cannot relay a message");
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv);
    for (size_t i = 0; i < sizeof banned_words; i++)
        banned_words[i / 4][i % 4] = (char)('a' + next_random() % 26);
    for (size_t at = 0; at < sizeof message; at++)
        message[at] = (char)('a' + next_random() % 26);
    for (int client = 0, ends[2]; client < CLIENTS; client++) {
        require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0, "cannot make a socket pair");
        server_ends[client] = (struct pollfd){.fd = ends[0], .events = POLLIN};
        client_ends[client] = ends[1];
    }
    int clients = fork(), status;
    require(clients >= 0, "cannot start the clients");
    for (int client = 0; client < CLIENTS; client++)
        close(clients == 0 ? server_ends[client].fd : client_ends[client]);
    if (clients == 0)
        play_all_clients(count), _exit(0);

    for (size_t relayed = 0; relayed < count;) {
        require(poll(server_ends, CLIENTS, -1) > 0, "cannot wait for the clients");
        for (int client = 0; client < CLIENTS && relayed < count; client++)
            if (server_ends[client].revents)
                relay(server_ends[client].fd), relayed++;
    }
    require(wait(&status) == clients && status == 0, "the clients failed");
    printf("%d words masked\n", masked);
}
