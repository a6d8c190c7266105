/* The CRC-32 of the file that its argument names, one bit at a time. */
#include "common.h"

static unsigned char block[1 << 16];

int main(int argc, char **argv) {
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    require(file != NULL, "the first argument must be a readable file");
    uint32_t crc = UINT32_MAX;
    for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;)
        for (size_t i = 0; i < length; i++) {
            crc ^= block[i];
            for (int bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320u : 0);
        }
    printf("%08x\n", ~crc);
}
