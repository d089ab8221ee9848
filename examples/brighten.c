// Brightens an image many times. `llscope run --remarks` and `llscope remarks` show why its hottest
// loop is not vectorised, and -DMENDED removes the cause.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct image {
    uint8_t *pixels;
    int width, height;
};

#ifndef MENDED
void brighten(struct image *image, int amount) {
    for (int i = 0; i < image->width * image->height; i++) {
        int value = image->pixels[i] + amount;
        image->pixels[i] = value > 255 ? 0 : (uint8_t)value;
    }
}
#else
void brighten(struct image *image, int amount) {
    uint8_t *pixels = image->pixels;
    int count = image->width * image->height;
    for (int i = 0; i < count; i++) {
        int value = pixels[i] + amount;
        pixels[i] = value > 255 ? 0 : (uint8_t)value;
    }
}
#endif

// As in a program with many filters, the compiler cannot tell which one is called.
void (*filter)(struct image *, int) = brighten;

int main(int argc, char **argv) {
    int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 100;
    struct image image = {calloc(480, 640), 640, 480};
    if (!image.pixels)
        return 1;
    for (int round = 0; round < rounds; round++)
        filter(&image, round % 7);
    printf("%d\n", image.pixels[1000]);
    free(image.pixels);
}
