/* Counts which of SIZE lines match a regular expression, by backtracking. The expression is "plain" or "starry". */
#include "common.h"

#define LINE_LENGTH 72

static int accepts(char symbol, char letter) { return letter != '\0' && (symbol == '.' || symbol == letter); }

/* A pattern has letters, '.' for any letter, '*' and '?' after either, and '$' for the end of the line. */
static int matches_here(const char *pattern, const char *text) {
    if (pattern[0] == '\0')
        return 1;
    if (pattern[0] == '$')
        return *text == '\0';
    if (pattern[1] == '*' || pattern[1] == '?') {
        const char *after = pattern[1] == '*' ? pattern : pattern + 2;
        return (accepts(pattern[0], *text) && matches_here(after, text + 1)) || matches_here(pattern + 2, text);
    }
    return accepts(pattern[0], *text) && matches_here(pattern + 1, text + 1);
}

static int matches(const char *pattern, const char *text) {
    while (!matches_here(pattern, text))
        if (*text++ == '\0')
            return 0;
    return 1;
}

int main(int argc, char **argv) {
    size_t lines = size_argument(argc, argv), matched = 0;
    const char *pattern = type_is(argc, argv, "starry") ? "a.*bc*d.*ef?g$" : "be?ad.f";
    require(matches("ab*c?.$", "xabbz") && !matches("ab?c", "abbc"), "the matcher is wrong");
    char line[LINE_LENGTH + 1] = "";
    for (size_t i = 0; i < lines; i++) {
        for (int at = 0; at < LINE_LENGTH; at++)
            line[at] = (char)('a' + next_random() % 8);
        matched += matches(pattern, line);
    }
    printf("%zu of %zu lines match\n", matched, lines);
}
