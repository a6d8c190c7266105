/* Compresses SIZE bytes of "prose" or "noise" by LZ77, and expands them again. Prose has more matches to compare. */
#include "common.h"

#define WINDOW 65536
#define MOST_TRIES 256

static const char *const words[] = {"the ",  "queue ", "job ",   "waits ", "runs ", "a ",   "short ", "long ",
                                    "burst ", "and ",  "until ", "ends. ", "disk ", "for ", "its ",   "turn, "};
static uint32_t latest_by_hash[1 << 16], earlier[WINDOW]; /* Positions plus one; 0 ends a chain. */

struct token {
    uint16_t distance;
    unsigned char length, literal;
};

static uint32_t hash(const unsigned char *at) { return (at[0] << 16 | at[1] << 8 | at[2]) * 2654435761u >> 16; }

static struct token longest_match(const unsigned char *text, size_t at, size_t size) {
    struct token best = {0, 0, text[at]};
    size_t link = latest_by_hash[hash(text + at)];
    for (int tries = 0; tries < MOST_TRIES && link > 0 && at - (link - 1) < WINDOW; tries++) {
        size_t start = link - 1, length = 0;
        while (length < 255 && at + length + 1 < size && text[start + length] == text[at + length])
            length++;
        if (length > best.length)
            best = (struct token){(uint16_t)(at - start), (unsigned char)length, text[at + length]};
        link = earlier[start % WINDOW];
    }
    return best;
}

int main(int argc, char **argv) {
    size_t size = size_argument(argc, argv), token_count = 0;
    unsigned char *text = zeroed(size + 8, 1), *expanded = zeroed(size, 1);
    struct token *tokens = zeroed(size, sizeof *tokens);
    int noise = type_is(argc, argv, "noise");
    for (char *end = (char *)text; end < (char *)text + size;)
        if (noise)
            *end++ = (char)next_random();
        else
            end = stpcpy(end, words[next_random() % COUNT_OF(words)]);

    for (size_t at = 0; at < size; token_count++) {
        tokens[token_count] = longest_match(text, at, size);
        for (size_t end = at + tokens[token_count].length + 1; at < end; at++) {
            earlier[at % WINDOW] = latest_by_hash[hash(text + at)];
            latest_by_hash[hash(text + at)] = (uint32_t)at + 1;
        }
    }
    for (size_t t = 0, at = 0; t < token_count; t++) {
        for (size_t end = at + tokens[t].length; at < end; at++)
            expanded[at] = expanded[at - tokens[t].distance];
        expanded[at++] = tokens[t].literal;
    }
    require(memcmp(text, expanded, size) == 0, "the expanded text differs");
    printf("%zu tokens\n", token_count);
}
