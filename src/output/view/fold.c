#include "output/view/fold.h"

#include <string.h>

enum { LONGEST_CYCLE = 8 };

void folder_free(struct folder *folder) {
    array_free(&folder->rows);
    array_free(&folder->items);
    array_free(&folder->frames);
}

// Prints the rows before the item `kept`.
static void print_before(struct folder *folder, uint32_t kept) {
    uint32_t rows = kept < folder->items.count ? folder->items.items[kept] : folder->rows.count;
    for (uint32_t i = 0; i < rows; i++)
        folder->print(folder->user, &folder->rows.items[i]);
    folder->rows.count -= rows;
    if (folder->rows.count)
        memmove(folder->rows.items, folder->rows.items + rows,
                folder->rows.count * sizeof *folder->rows.items);
    folder->items.count -= kept;
    for (uint32_t i = 0; i < folder->items.count; i++)
        folder->items.items[i] = folder->items.items[kept + i] - rows;
    for (uint32_t i = folder->printed_frames; i < folder->frames.count; i++) {
        if (folder->frames.items[i].first_item <= kept)
            folder->printed_frames = i + 1;
        else
            folder->frames.items[i].first_item -= kept;
    }
}

void fold_flush(struct folder *folder) {
    print_before(folder, folder->items.count);
}

// The later half stays, so that short calls are never split and their repeats go on folding.
static void make_room(struct folder *folder) {
    uint32_t kept = 0;
    while (kept < folder->items.count && folder->items.items[kept] <= folder->rows.count / 2)
        kept++;
    print_before(folder, kept);
}

static llscope_error *add_item(struct folder *folder, struct fold_row row) {
    if (folder->rows.count >= folder->most_rows)
        make_room(folder);
    row.depth = folder->frames.count;
    row.count = 1;
    TRY(PUSH(folder->items, folder->rows.count));
    return PUSH(folder->rows, row);
}

llscope_error *fold_access(struct folder *folder, const struct event *event, uint64_t next) {
    return add_item(folder, (struct fold_row){FOLD_ACCESS, .event = *event, .next = next});
}

llscope_error *fold_call(struct folder *folder, const struct event *event, uint32_t label) {
    TRY(add_item(folder, (struct fold_row){FOLD_OPENED, label, .event = *event}));
    return PUSH(folder->frames, {label, folder->items.count, event->ticks});
}

// Whether the rows from `tail` to the end equal those from `start` up to `tail`, which lie
// `deeper`.
static bool repeats(const struct folder *folder, uint32_t start, uint32_t tail, unsigned deeper,
                    bool ignore_first_count) {
    const struct fold_row *rows = folder->rows.items;
    if (tail - start != folder->rows.count - tail)
        return false;
    for (uint32_t i = 0; i < tail - start; i++) {
        const struct fold_row *a = &rows[start + i];
        const struct fold_row *b = &rows[tail + i];
        if (a->kind > FOLD_CYCLE || a->kind != b->kind || a->label != b->label ||
            a->abandoned != b->abandoned || a->depth != b->depth + deeper ||
            (a->count != b->count && (i || !ignore_first_count)))
            return false;
    }
    return true;
}

// Adds the times of the last `items` to their like from `start` on, and drops them.
static void absorb(struct folder *folder, uint32_t start, uint32_t items) {
    folder->items.count -= items;
    uint32_t tail = folder->items.items[folder->items.count];
    for (uint32_t i = 0; tail + i < folder->rows.count; i++)
        folder->rows.items[start + i].ticks += folder->rows.items[tail + i].ticks;
    folder->rows.count = tail;
}

// The rows that absorb dropped leave room for the one that this adds.
static void make_cycle(struct folder *folder, uint32_t start, uint32_t length) {
    absorb(folder, start, length);
    folder->items.count -= length - 1;
    struct fold_row *first = &folder->rows.items[start];
    uint32_t count = folder->rows.count++ - start;
    memmove(first + 1, first, count * sizeof *first);
    *first = (struct fold_row){FOLD_CYCLE, length, first->depth, 2, .event = first->event};
    for (uint32_t i = 1; i <= count; i++)
        first[i].depth++;
}

// Folds the innermost open call's last children into those before them, if they repeat them.
static bool fold_last(struct folder *folder) {
    bool held = folder->frames.count > folder->printed_frames;
    uint32_t siblings = folder->items.count - (held ? LAST(folder->frames).first_item : 0);
    const uint32_t *end = folder->items.items + folder->items.count;
    for (uint32_t length = 1; length <= LONGEST_CYCLE && length < siblings; length++) {
        uint32_t tail = *(end - length);
        uint32_t before = *(end - length - 1);
        struct fold_row *row = &folder->rows.items[before];
        bool cycle = row->kind == FOLD_CYCLE;
        if (cycle ? repeats(folder, before + 1, tail, 1, false)
                  : length == 1 && repeats(folder, before, tail, 0, true)) {
            row->count += cycle ? 1 : folder->rows.items[tail].count;
            absorb(folder, before + cycle, length);
            return true;
        }
    }
    for (size_t length = 2; length <= LONGEST_CYCLE && 2 * length <= siblings; length++) {
        if (repeats(folder, *(end - 2 * length), *(end - length), 0, false)) {
            make_cycle(folder, *(end - 2 * length), (uint32_t)length);
            return true;
        }
    }
    return false;
}

llscope_error *fold_return(struct folder *folder, const struct event *event, bool abandoned) {
    if (!folder->frames.count)
        return NULL;
    // Only now are the last child's repeats all there, to be compared with earlier ones.
    while (fold_last(folder))
        continue;
    struct fold_frame frame = LAST(folder->frames);
    if (folder->frames.count == folder->printed_frames) {
        fold_flush(folder);
        folder->printed_frames = --folder->frames.count;
        folder->print(folder->user,
                      &(struct fold_row){FOLD_CLOSED, frame.label, folder->frames.count, 1,
                                         event->ticks - frame.ticks, abandoned, *event});
        return NULL;
    }
    folder->frames.count--;
    folder->items.count = frame.first_item;
    struct fold_row *row = &folder->rows.items[LAST(folder->items)];
    row->kind = FOLD_CALL;
    row->ticks = event->ticks - frame.ticks;
    row->abandoned = abandoned;
    fold_last(folder);
    return NULL;
}
