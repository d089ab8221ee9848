// Adds rows to the tables that have most of a profile's.
#pragma once

#include "profile/page_tree.h"

enum bulk_table {
    BULK_TEXTS,
    BULK_LOCATIONS,
    BULK_BLOCKS,
    BULK_SITES,
    BULK_PASS_MODULES,
    BULK_PASSES,
    BULK_PASS_FUNCTIONS,
    BULK_PASS_PAIRS,
    BULK_PASS_SPANS,
    BULK_REMARKS,
    BULK_REGION_BLOCKS,
    BULK_TABLES
};

// Set `db`, and zero the rest. Failures go to the database.
struct bulk {
    struct db *db;
    struct page_file pages;
    struct page_tree *trees[BULK_TABLES];
};

// Between these two, rows are written as pages, and each table's must come in the order of its key.
// The tables must be empty and a transaction open, and nothing else may use the database.
void bulk_begin(struct bulk *bulk);
void bulk_end(struct bulk *bulk);

// The values are those of all the table's columns.
void bulk_add(struct bulk *bulk, enum bulk_table table, const struct db_value *values,
              size_t count);

#define BULK_ADD(bulk, table, ...)                                                                 \
    bulk_add((bulk), (table), (const struct db_value[]){__VA_ARGS__},                              \
             sizeof(const struct db_value[]){__VA_ARGS__} / sizeof(struct db_value))
