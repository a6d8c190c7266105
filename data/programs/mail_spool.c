/* Delivers SIZE messages as Maildir does: each is written, synced and renamed. Then it reads and deletes them. */
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "common.h"

static char spool_path[4096], message[8192];
static DIR *spool;

static void remove_spool(void) {
    if (spool != NULL) {
        rewinddir(spool);
        for (struct dirent *entry; (entry = readdir(spool)) != NULL;)
            if (entry->d_name[0] != '.')
                unlinkat(dirfd(spool), entry->d_name, 0);
    }
    rmdir(spool_path);
}

static size_t deliver(int folder, const char *name) {
    size_t length = 200 + next_random() % (sizeof message - 200);
    for (size_t at = 0; at < length; at++)
        message[at] = at % 72 == 71 ? '\n' : (char)('a' + next_random() % 26);
    int file = openat(folder, "draft", O_WRONLY | O_CREAT | O_EXCL, 0600);
    require(file >= 0 && write(file, message, length) == (ssize_t)length, "cannot write a message");
    require(fsync(file) == 0 && close(file) == 0, "cannot sync a message");
    require(renameat(folder, "draft", folder, name) == 0 && fsync(folder) == 0, "cannot deliver a message");
    return length;
}

int main(int argc, char **argv) {
    size_t count = size_argument(argc, argv), delivered = 0, collected = 0;
    const char *temporary = getenv("TMPDIR");
    snprintf(spool_path, sizeof spool_path, "%s/spool-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    require(mkdtemp(spool_path) != NULL, "cannot make the spool");
    atexit(remove_spool);
    require((spool = opendir(spool_path)) != NULL, "cannot open the spool");
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "message-%zu", i);
        delivered += deliver(dirfd(spool), name);
    }

    rewinddir(spool);
    for (struct dirent *entry; (entry = readdir(spool)) != NULL;) {
        if (entry->d_name[0] == '.')
            continue;
        int file = openat(dirfd(spool), entry->d_name, O_RDONLY);
        ssize_t length = read(file, message, sizeof message);
        require(length > 0 && close(file) == 0, "cannot read a message");
        collected += (size_t)length;
    }
    require(collected == delivered, "mail was lost");
    printf("%zu bytes delivered\n", delivered);
}
