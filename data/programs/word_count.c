/* Counts the words on standard input, apart from the commonest English ones. */
#include <ctype.h>

#include "common.h"

static const char *stop_words[] = {
    "a",    "about", "after", "all",  "an",   "and",  "are",   "as",   "at",   "be",   "before", "but",
    "by",   "for",   "from",  "has",  "if",   "in",   "is",    "it",   "its",  "no",   "not",    "of",
    "on",   "one",   "or",    "so",   "than", "that", "the",   "then", "they", "this", "to",     "until",
    "upon", "was",   "were",  "what", "when", "which", "while", "who", "why",  "will", "with",   "yet",
};

static int compare(const void *word, const void *entry) { return strcmp(word, *(const char *const *)entry); }

int main(void) {
    char word[64];
    size_t length = 0, counted = 0;
    int letter;
    do {
        letter = getchar();
        if (isalpha(letter)) {
            if (length + 1 < sizeof word)
                word[length++] = (char)tolower(letter);
        } else if (length > 0) {
            word[length] = '\0';
            counted += !bsearch(word, stop_words, COUNT_OF(stop_words), sizeof *stop_words, compare);
            length = 0;
        }
    } while (letter != EOF);
    printf("%zu words\n", counted);
}
