// Stores each text once, in the table `stored_texts`.
//
// A name in C++ may spell one long type many times, and a symbol is in each instruction that calls
// it. So a text may have a *part*, which is another text that stands wherever it has the byte 1. A
// part has no part of its own.
#pragma once

#include "base/names.h"
#include "profile/bulk.h"

// Set `bulk`, and zero the rest. The maps go by hashes.
struct texts {
    struct bulk *bulk;
    uint32_t count;
    struct map whole; // the ids of all texts
    struct map plain; // of those that have no part
    struct map spans; // for what might be a part: the last text that had it, over how often
    struct text shortened;
};

// The text's id, or 0 for NULL.
uint32_t texts_add(struct texts *texts, const char *text);
void texts_free(struct texts *texts);

// Interns a column of a stored table, which has a text or the id of one. The views that stand in
// for such tables look each row's text up anew. This does so once for each id, and notes it in
// `known`, which belongs with `names`.
name_id texts_intern(struct db *db, sqlite3_stmt *row, int column, struct names *names,
                     struct map *known);
