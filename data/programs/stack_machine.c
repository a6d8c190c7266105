/* Interprets bytecode that adds up, for each number up to SIZE, its square ("squares") or its digits ("digits"). */
#include "common.h"

enum operation { PUSH, LOAD, STORE, ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, JUMP_UNLESS_ZERO, HALT };
enum variable { NUMBER, TOTAL, REST, VARIABLES };

static const unsigned char add_squares[] = {
    LOAD, NUMBER, LOAD, NUMBER, MULTIPLY, LOAD, TOTAL, ADD, STORE, TOTAL,
    LOAD, NUMBER, PUSH, 1, SUBTRACT, STORE, NUMBER, LOAD, NUMBER, JUMP_UNLESS_ZERO, 0, HALT,
};
static const unsigned char add_digits[] = {
    LOAD, NUMBER, STORE, REST,
    LOAD, REST, PUSH, 10, REMAINDER, LOAD, TOTAL, ADD, STORE, TOTAL,
    LOAD, REST, PUSH, 10, DIVIDE, STORE, REST, LOAD, REST, JUMP_UNLESS_ZERO, 4,
    LOAD, NUMBER, PUSH, 1, SUBTRACT, STORE, NUMBER, LOAD, NUMBER, JUMP_UNLESS_ZERO, 0, HALT,
};

static uint64_t run(const unsigned char *code, uint64_t number) {
    uint64_t variables[VARIABLES] = {[NUMBER] = number}, stack[16] = {0}, *top = stack;
    for (const unsigned char *next = code;;)
        switch (*next++) {
        case PUSH: *++top = *next++; break;
        case LOAD: *++top = variables[*next++]; break;
        case STORE: variables[*next++] = *top--; break;
        case ADD: top--, top[0] += top[1]; break;
        case SUBTRACT: top--, top[0] -= top[1]; break;
        case MULTIPLY: top--, top[0] *= top[1]; break;
        case DIVIDE: top--, top[0] /= top[1]; break;
        case REMAINDER: top--, top[0] %= top[1]; break;
        case JUMP_UNLESS_ZERO: next = *top-- ? code + *next : next + 1; break;
        case HALT: return variables[TOTAL];
        }
}

int main(int argc, char **argv) {
    uint64_t limit = size_argument(argc, argv);
    require(run(add_squares, 10) == 385 && run(add_digits, 99) == 900, "the interpreter is wrong");
    printf("total %llu\n", (unsigned long long)run(type_is(argc, argv, "digits") ? add_digits : add_squares, limit));
}
