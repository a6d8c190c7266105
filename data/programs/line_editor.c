/* Edits a text of SIZE letters, and wraps it again after each key that a typist sends through a pseudo-terminal. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "common.h"

#define WIDTH 72

static const char keys[] = "Short jbo\b\bobs go first.\n";

static void type_keys(int keyboard) {
    char echo;
    for (const char *key = keys; *key; key++) {
        usleep(*key == ' ' ? 40000 : 8000 + next_random() % 16000);
        require(write(keyboard, key, 1) == 1 && read(keyboard, &echo, 1) == 1 && echo == *key, "a key was not echoed");
    }
}

static size_t wrapped_lines(const char *text, size_t length) {
    size_t lines = 1;
    for (size_t at = 0, line_start = 0, word_start = 0; at < length; at++)
        if (text[at] == ' ')
            word_start = at + 1;
        else if (at - line_start >= WIDTH)
            lines++, line_start = word_start > line_start ? word_start : at;
    return lines;
}

int main(int argc, char **argv) {
    size_t length = size_argument(argc, argv), cursor = length / 2, lines_laid_out = 0;
    int keyboard = posix_openpt(O_RDWR | O_NOCTTY), status;
    require(keyboard >= 0 && grantpt(keyboard) == 0 && unlockpt(keyboard) == 0, "cannot make a pseudo-terminal");
    int terminal = open(ptsname(keyboard), O_RDWR | O_NOCTTY);
    struct termios mode;
    require(terminal >= 0 && tcgetattr(terminal, &mode) == 0, "cannot open the terminal");
    cfmakeraw(&mode);
    require(tcsetattr(terminal, TCSANOW, &mode) == 0, "cannot set raw mode");
    pid_t typist = fork();
    require(typist >= 0, "cannot start the typist");
    close(typist == 0 ? terminal : keyboard);
    if (typist == 0)
        type_keys(keyboard), _exit(0);

    char *text = zeroed(length + sizeof keys, 1);
    for (size_t at = 0; at < length; at++)
        text[at] = "etaoins "[next_random() % 8];
    for (char key = 0; key != '\n'; lines_laid_out += wrapped_lines(text, length)) {
        require(read(terminal, &key, 1) == 1 && write(terminal, &key, 1) == 1, "the typist has gone");
        if (key == '\b')
            memmove(text + cursor - 1, text + cursor, length-- - cursor), cursor--;
        else
            memmove(text + cursor + 1, text + cursor, length++ - cursor), text[cursor++] = key;
    }
    require(wait(&status) == typist && status == 0, "the typist failed");
    require(memmem(text, length, "Short jobs go first.", 20) != NULL, "the edit went wrong");
    printf("%zu lines laid out\n", lines_laid_out);
}
