/* Makes SIZE random requests of a hashed file that it keeps out of the cache. They are "reads" or synced "updates". */
#include <fcntl.h>
#include <unistd.h>

#include "common.h"

#define PAGES 128
#define KEYS_PER_PAGE 512
#define KEYS (PAGES * KEYS_PER_PAGE)

static struct entry {
    uint32_t key, value;
} page[KEYS_PER_PAGE];
static uint32_t expected[KEYS];

static off_t page_offset(uint32_t key) { return (off_t)(key % PAGES * sizeof page); }

static struct entry *fetch(int store, uint32_t key) {
    posix_fadvise(store, 0, 0, POSIX_FADV_DONTNEED);
    require(pread(store, page, sizeof page, page_offset(key)) == sizeof page, "cannot read a page");
    size_t at = 0;
    while (at < KEYS_PER_PAGE && page[at].key != key)
        at++;
    require(at < KEYS_PER_PAGE && page[at].value == expected[key], "the store lost a value");
    return &page[at];
}

static void write_page(int store, uint32_t key) {
    require(pwrite(store, page, sizeof page, page_offset(key)) == sizeof page, "cannot write a page");
}

int main(int argc, char **argv) {
    size_t requests = size_argument(argc, argv), total = 0;
    FILE *file = tmpfile();
    require(file != NULL, "cannot make the store");
    int store = fileno(file), updates = type_is(argc, argv, "updates");
    posix_fadvise(store, 0, 0, POSIX_FADV_RANDOM);
    for (uint32_t first = 0; first < PAGES; first++) {
        for (uint32_t key = first; key < KEYS; key += PAGES)
            page[key / PAGES] = (struct entry){key, expected[key] = next_random()};
        write_page(store, first);
    }
    require(fsync(store) == 0, "cannot sync the store");

    for (size_t i = 0; i < requests; i++) {
        uint32_t key = next_random() % KEYS;
        struct entry *entry = fetch(store, key);
        total += entry->value;
        if (updates) {
            entry->value = expected[key] = next_random();
            write_page(store, key);
            require(fdatasync(store) == 0, "cannot sync an update");
        }
    }
    printf("the values add up to %zu\n", total);
}
