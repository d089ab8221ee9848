// Encodes and decodes an image. Usage: png [ROUNDS] [SIDE]
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The analyser is for this project's code, so it sees only stb's declarations.
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#define STBI_ONLY_PNG
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { CHANNELS = 3 };

struct image {
    unsigned char *pixels;
    int encoded_bytes;
};

static void decode(void *context, void *bytes, int size) {
    struct image *image = context;
    int width = 0;
    int height = 0;
    image->pixels = stbi_load_from_memory(bytes, size, &width, &height, NULL, CHANNELS);
    image->encoded_bytes = size;
}

// Gradients with a little noise, so that both the filters and the compressor have work.
static void paint(unsigned char *pixel, int side) {
    unsigned seed = 1;
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            seed = seed * 1103515245 + 12345;
            *pixel++ = (unsigned char)(x / 3 + (seed >> 30));
            *pixel++ = (unsigned char)(x * y / 512);
            *pixel++ = (unsigned char)((x / 16 ^ y / 16) * 8);
        }
    }
}

int main(int argc, char **argv) {
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    int side = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1200;
    size_t bytes = (size_t)side * side * CHANNELS;
    unsigned char *pixels = malloc(bytes);
    if (!pixels)
        return 1;
    paint(pixels, side);
    for (long round = 0; round < rounds; round++) {
        struct image copy = {0};
        stbi_write_png_to_func(decode, &copy, side, side, CHANNELS, pixels, side * CHANNELS);
        printf("%d %d\n", copy.encoded_bytes,
               copy.pixels && memcmp(copy.pixels, pixels, bytes) == 0);
        stbi_image_free(copy.pixels);
    }
    free(pixels);
}
