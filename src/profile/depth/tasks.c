#include "profile/depth/tasks.h"

// What a Cortex-M pushes on an exception, and the word that may realign the stack first.
enum { BASIC_FRAME = 32, FPU_FRAME = 104, FRAME_ALIGNMENT = 4 };

#define UNKNOWN LLSCOPE_UNKNOWN_BYTES

struct task {
    const struct assumption *declared;
    uint32_t function;
    uint64_t own_bytes;
};

typedef ARRAY(struct task) task_list;

static uint64_t plus(uint64_t a, uint64_t b) {
    return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : a + b;
}

static uint64_t exception_frame(struct db *db, struct matched_assumptions *matched) {
    uint64_t bytes = UNKNOWN;
    DB_FOR (row, db,
            "SELECT max(triple GLOB 'thumbv[678]*m-*' OR triple GLOB 'thumbv8*m.*'),"
            " max(triple GLOB 'riscv*'), max(uses_fpu) FROM modules") {
        if (db_column(row, 0))
            bytes = (db_column(row, 2) ? FPU_FRAME : BASIC_FRAME) + FRAME_ALIGNMENT;
        else if (db_column(row, 1))
            bytes = 0; // a handler saves everything in its own frame
    }
    for (uint32_t i = 0; i < matched->source->list.count; i++) {
        if (matched->source->list.items[i].kind == ASSUME_EXCEPTION_FRAME) {
            bytes = matched->source->list.items[i].amount;
            matched->used.items[i] = true;
        }
    }
    return bytes;
}

static bool same_level(const struct task *a, const struct task *b) {
    return a == b || (a->declared->has_priority && b->declared->has_priority &&
                      a->declared->priority == b->declared->priority);
}

// A lower number is more urgent. Without a declared priority, any order is possible.
static bool can_interrupt(const struct task *handler, const struct task *other) {
    if (handler->declared->kind != ASSUME_INTERRUPT || handler == other)
        return false;
    return !handler->declared->has_priority || !other->declared->has_priority ||
           handler->declared->priority < other->declared->priority;
}

// The deepest handler of each level that can interrupt the task, each with its exception frame.
static uint64_t nested_bytes(const task_list *tasks, const struct task *task, uint64_t frame) {
    uint64_t sum = 0;
    FOR_EACH (handler, *tasks) {
        bool deepest = can_interrupt(handler, task);
        FOR_EACH (rival, *tasks)
            if (can_interrupt(rival, task) && same_level(rival, handler))
                deepest &= rival->own_bytes < handler->own_bytes ||
                           (rival->own_bytes == handler->own_bytes && rival >= handler);
        if (deepest)
            sum = plus(sum, plus(frame, handler->own_bytes));
    }
    return sum;
}

static llscope_error *compute(struct db *db, struct matched_assumptions *matched) {
    SCOPED_ARRAY task_list tasks = {0};
    bool needs_frame = false;
    for (uint32_t i = 0; i < matched->source->list.count; i++) {
        const struct assumption *declared = &matched->source->list.items[i];
        if (declared->kind != ASSUME_TASK && declared->kind != ASSUME_INTERRUPT)
            continue;
        matched->used.items[i] = true;
        needs_frame |= declared->kind == ASSUME_INTERRUPT || declared->process_stack;
        FOR_EACH (function, matched->targets.items[i]) {
            int64_t own =
                DB_NUMBER(db, "SELECT coalesce(worst_bytes, -1) FROM bounds WHERE function = ?",
                          INT(*function));
            TRY(PUSH(tasks, {declared, *function, (uint64_t)own}));
        }
    }
    uint64_t frame = tasks.count ? exception_frame(db, matched) : 0;
    if (needs_frame && frame == UNKNOWN)
        return error_new(
            LLSCOPE_ERROR_INPUT,
            "llscope does not know what this target pushes on an interrupt; add a line "
            "'exception-frame BYTES' to the assumptions");
    FOR_EACH (task, tasks) {
        bool is_handler = task->declared->kind == ASSUME_INTERRUPT;
        // Handlers run on the main stack, so a process stack takes only the first exception frame.
        uint64_t added = task->declared->process_stack
                             ? frame
                             : plus(is_handler ? frame : 0, nested_bytes(&tasks, task, frame));
        uint64_t total = plus(task->own_bytes, added);
        DB_RUN(db,
               "INSERT INTO tasks (function, kind, priority, own_bytes, added_bytes, total_bytes,"
               " budget) VALUES (?, ?, ?, ?, ?, ?, ?)",
               INT(task->function), TEXT(is_handler ? "interrupt" : "task"),
               INT_IF(task->declared->has_priority, task->declared->priority),
               INT_IF(task->own_bytes != UNKNOWN, task->own_bytes), INT_IF(added != UNKNOWN, added),
               INT_IF(total != UNKNOWN, total),
               INT_IF(task->declared->amount != UNKNOWN, task->declared->amount));
    }
    return NULL;
}

void tasks_compute(struct db *db, struct matched_assumptions *matched) {
    db_fail(db, compute(db, matched));
}
