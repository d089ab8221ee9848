// Adds up the orders that are still open. docs/layout.md finds out why that is slow.
// Usage: orders [ORDERS [ROUNDS]]. Build with -DREARRANGED for the faster layout.
#include <stdio.h>
#include <stdlib.h>

struct order {
    long id;
#ifdef REARRANGED
    int is_open, quantity;
    double price;
    char customer[96];
    char address[136];
#else
    int is_open;
    char customer[96];
    int quantity;
    char address[136];
    double price;
#endif
};

static double open_value(struct order *const *book, long count) {
    double total = 0;
    for (long i = 0; i < count; i++)
        if (book[i]->is_open)
            total += book[i]->quantity * book[i]->price;
    return total;
}

int main(int argc, char **argv) {
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 500000;
    long rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 40;
    struct order *orders = calloc(count, sizeof *orders);
    struct order **book = calloc(count, sizeof *book);
    if (count < 1 || !orders || !book)
        exit(1);
    for (long i = 0; i < count; i++) {
        orders[i].id = i;
        orders[i].is_open = 1;
        orders[i].quantity = 1 + (int)(i % 9);
        orders[i].price = (double)(1 + i % 100);
        long place = rand() % (i + 1);
        book[i] = book[place];
        book[place] = &orders[i];
    }
    double total = 0;
    for (long round = 0; round < rounds; round++) {
        total += open_value(book, count);
        book[round % count]->is_open = 0;
    }
    printf("%.0f\n", total);
    free(book);
    free(orders);
}
