// A little of everything that llscope looks at. Try: llscope run examples/shapes.c -- crash
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 1024, SHAPES = 1000 };

struct shape {
    double (*area)(const struct shape *shape);
    double width, height;
};

static double rectangle_area(const struct shape *shape) {
    return shape->width * shape->height;
}

static double triangle_area(const struct shape *shape) {
    return shape->width * shape->height / 2;
}

__attribute__((noinline)) static double total_area(const struct shape *shapes, int count) {
    double total = 0;
    for (int i = 0; i < count; i++)
        total += shapes[i].area(&shapes[i]);
    return total;
}

// Walks down the columns of a matrix that is stored by rows, so every read misses the cache.
__attribute__((noinline)) static long sum_by_columns(const int *matrix) {
    long sum = 0;
    for (int column = 0; column < SIDE; column++)
        for (int row = 0; row < SIDE; row++)
            sum += matrix[row * SIDE + column];
    return sum;
}

static double width_of(const struct shape *shape) {
    return shape->width; // NOLINT(clang-analyzer-core.NullDereference): the crash is on purpose
}

static int is_wide(const struct shape *shape) {
    return width_of(shape) > 100;
}

__attribute__((noinline)) static void describe(const struct shape *shape) {
    char line[200];
    snprintf(line, sizeof line, "the last shape is %s", is_wide(shape) ? "wide" : "narrow");
    puts(line);
}

__attribute__((noinline)) static void describe_last(const struct shape *shapes, int count) {
    describe(count ? &shapes[count - 1] : NULL);
}

int main(int argc, char **argv) {
    (void)argv;
    struct shape *shapes = malloc(SHAPES * sizeof *shapes);
    int *matrix = malloc(sizeof *matrix * SIDE * SIDE);
    if (!shapes || !matrix)
        abort();
    for (int i = 0; i < SHAPES; i++)
        shapes[i] = (struct shape){i % 4 ? rectangle_area : triangle_area, i, 2};
    for (int i = 0; i < SIDE * SIDE; i++)
        matrix[i] = i;
    printf("area %.0f, sum %ld\n", total_area(shapes, SHAPES), sum_by_columns(matrix));
    fflush(stdout);
    describe_last(shapes, argc > 1 ? 0 : SHAPES);
    free(matrix);
    free(shapes);
    return 0;
}
