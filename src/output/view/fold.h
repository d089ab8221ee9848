// Turns a stream of calls and returns into the rows of a tree, in which neighbours that are equal,
// with all that is below them, appear once with a count. It holds a bounded number of rows.
#pragma once

#include "base/array.h"
#include "format/event.h"

enum fold_kind {
    FOLD_CALL,
    FOLD_CYCLE,  // the rows below it repeat; `label` is how many neighbours they are
    FOLD_OPENED, // a call that had not returned when its row was due
    FOLD_CLOSED, // its return
    FOLD_ACCESS, // a memory event, which equals no other
};

struct fold_row {
    enum fold_kind kind;
    uint32_t label; // equal for calls that look the same
    uint64_t depth, count;
    uint64_t ticks;     // of all the repeats together
    bool abandoned;     // the call was left without returning
    struct event event; // the first of the repeats
    uint64_t next;      // for a memory event
};

struct fold_frame {
    uint32_t label;
    uint32_t first_item; // its children's
    uint64_t ticks;
};

// Zero it, then set the first three.
struct folder {
    void (*print)(void *user, const struct fold_row *row);
    void *user;
    uint32_t most_rows; // that are held at once
    ARRAY(struct fold_row) rows;
    index_array items; // the first row of each child of the open calls, open or not
    ARRAY(struct fold_frame) frames;
    uint32_t printed_frames; // the outermost, whose rows are gone
};

llscope_error *fold_call(struct folder *folder, const struct event *event, uint32_t label);
llscope_error *fold_return(struct folder *folder, const struct event *event, bool abandoned);
llscope_error *fold_access(struct folder *folder, const struct event *event, uint64_t next);
// Prints the rows that are held.
void fold_flush(struct folder *folder);
void folder_free(struct folder *folder);
