/* Dijkstra's shortest paths among SIZE towns, joined by "roads" to nearby towns or by "flights" to any. */
#include "common.h"

#define LINKS 4

struct town {
    uint32_t distance, neighbours[LINKS], lengths[LINKS];
};

/* An entry has a distance in its high half and a town in its low half. The root is heap[1]. */
static uint64_t *heap;
static size_t waiting;

static void push(uint64_t entry) {
    size_t at = ++waiting;
    for (; at > 1 && heap[at / 2] > entry; at /= 2)
        heap[at] = heap[at / 2];
    heap[at] = entry;
}

static uint64_t pop(void) {
    uint64_t least = heap[1], last = heap[waiting--];
    size_t at = 1;
    for (size_t child; (child = 2 * at) <= waiting; at = child) {
        child += child < waiting && heap[child + 1] < heap[child];
        if (last <= heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return least;
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv), reach = type_is(argc, argv, "flights") ? count : 50, total = 0;
    struct town *towns = zeroed(count, sizeof *towns);
    heap = zeroed(count * LINKS + 2, sizeof *heap);
    for (size_t i = 0; i < count; i++) {
        towns[i].distance = i == 0 ? 0 : UINT32_MAX;
        for (int link = 0; link < LINKS; link++) {
            /* The first links form a ring, so that every town can be reached. */
            towns[i].neighbours[link] = (uint32_t)((i + 1 + (link ? next_random() % reach : 0)) % count);
            towns[i].lengths[link] = 1 + next_random() % 100;
        }
    }

    for (push(0); waiting > 0;) {
        uint64_t entry = pop();
        const struct town *town = &towns[(uint32_t)entry];
        if (entry >> 32 > town->distance)
            continue;
        total += town->distance;
        for (int link = 0; link < LINKS; link++) {
            uint32_t next = town->neighbours[link], distance = town->distance + town->lengths[link];
            if (distance < towns[next].distance)
                push((uint64_t)(towns[next].distance = distance) << 32 | next);
        }
    }
    printf("mean distance %f\n", (double)total / (double)count);
}
