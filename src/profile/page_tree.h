// Fills an empty table by writing its pages, several times as fast as SQLite inserts the rows.
//
// The pages are those of SQLite's documented file format. A table is a B-tree. Its rows come in the
// order of their keys, so each level has one unfinished page, and a full page is never changed
// again. A page that is full goes to the end of the file, and adds a *divider* to the level above:
// its number, and a key that none of its own exceeds. The page of the top level becomes the root.
//
// In a table with rowids, the leaves have all the rows and a divider has only a rowid. In a table
// without, a divider is itself a row, which is then in no leaf.
#pragma once

#include "profile/db.h"

// SQLite must hold no lock on the file. These functions return its result codes.
struct page_file {
    sqlite3_file *file;
    uint32_t page_count;
};

int page_file_open(struct page_file *pages, sqlite3 *database);
// Tells the header how many pages there are now.
int page_file_finish(struct page_file *pages);

enum tree_key {
    KEY_IS_ID,       // the first value is the INTEGER PRIMARY KEY
    KEY_IS_POSITION, // the table has no primary key
    KEY_IS_PAIR,     // it has no rowids, and its first two values are the key, of 32 bits each
};

struct page_tree;

// NULL when memory has run out.
struct page_tree *page_tree_create(struct page_file *pages, uint32_t root, enum tree_key key);
// Each key must be greater than the last. No column may have a default.
int page_tree_add(struct page_tree *tree, const struct db_value *values, size_t count);
int page_tree_finish(struct page_tree *tree);
// Accepts NULL.
void page_tree_destroy(struct page_tree *tree);
