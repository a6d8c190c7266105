/* Sorts SIZE records on disk. It forces each sorted run to a temporary file, and then merges the runs into another. */
#include <fcntl.h>
#include <unistd.h>

#include "common.h"

#define RUN_LENGTH 2048
#define MOST_RUNS 256

static struct record {
    uint32_t key;
    char payload[124];
} buffer[RUN_LENGTH], heads[MOST_RUNS];
static FILE *runs[MOST_RUNS];

static int compare(const void *a, const void *b) {
    uint32_t first = ((const struct record *)a)->key, second = ((const struct record *)b)->key;
    return (first > second) - (first < second);
}

/* Drops the file from the cache too, as would happen to data that is too large for memory. */
static void force_to_disk(FILE *file) {
    require(fflush(file) == 0 && fsync(fileno(file)) == 0, "cannot sync a file");
    posix_fadvise(fileno(file), 0, 0, POSIX_FADV_DONTNEED);
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv), run_count = 0, merged = 0;
    require(count <= RUN_LENGTH * MOST_RUNS, "at most 524288 records fit");
    for (size_t done = 0; done < count; done += RUN_LENGTH, run_count++) {
        size_t length = count - done < RUN_LENGTH ? count - done : RUN_LENGTH;
        for (size_t i = 0; i < length; i++)
            buffer[i].key = next_random();
        qsort(buffer, length, sizeof *buffer, compare);
        FILE *run = runs[run_count] = tmpfile();
        require(run != NULL && fwrite(buffer, sizeof *buffer, length, run) == length, "cannot write a run");
        force_to_disk(run);
        rewind(run);
        require(fread(&heads[run_count], sizeof *heads, 1, run) == 1, "cannot read a run");
    }

    FILE *output = tmpfile();
    require(output != NULL, "cannot make the output file");
    uint32_t checksum = 0;
    for (uint32_t last_key = 0; run_count > 0; merged++) {
        size_t least = 0;
        for (size_t run = 1; run < run_count; run++)
            least = heads[run].key < heads[least].key ? run : least;
        require(heads[least].key >= last_key, "the records are not sorted");
        last_key = heads[least].key;
        checksum = 31 * checksum + last_key;
        require(fwrite(&heads[least], sizeof *heads, 1, output) == 1, "cannot write the output");
        if (fread(&heads[least], sizeof *heads, 1, runs[least]) != 1)
            runs[least] = runs[--run_count], heads[least] = heads[run_count];
    }
    force_to_disk(output);
    require(merged == count, "records were lost");
    printf("checksum %08x\n", checksum);
}
