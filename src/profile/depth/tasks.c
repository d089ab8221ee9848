#include "profile/depth/tasks.h"

// What a Cortex-M pushes on an exception, and the word that may realign the stack first. Secure
// code that non-secure code interrupts also has the callee-saved registers pushed.
enum {
    BASIC_FRAME = 32,
    FPU_FRAME = 72,
    SECURE_FRAME = 40,
    SECURE_FPU_FRAME = 64,
    FRAME_ALIGNMENT = 4,
};

// FreeRTOS starts a task at the last word of its stack, rounded down to 8 bytes.
enum { UNUSED_TOP = 8 };

#define UNKNOWN LLSCOPE_UNKNOWN_BYTES

struct task {
    const struct root *root;
    uint64_t own_bytes;
    uint64_t frame_bytes; // of a handler: with its exception frame, for each of its vectors
};

typedef ARRAY(struct task) task_list;

struct charges {
    uint64_t frame;        // for each handler
    uint64_t process_task; // in all
    uint64_t switching;    // the part of that which software saves
    bool is_declared;
};

static uint64_t plus(uint64_t a, uint64_t b) {
    return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : depth_sum(a, b);
}

static uint64_t times(uint64_t bytes, uint32_t count) {
    uint64_t product = 0;
    if (bytes == UNKNOWN)
        return UNKNOWN;
    return __builtin_mul_overflow(bytes, count, &product) ? INT64_MAX : MIN_OF(product, INT64_MAX);
}

static uint64_t hardware_frame(struct db *db) {
    uint64_t bytes = UNKNOWN;
    DB_FOR (row, db,
            "SELECT max(cortex_m), max(riscv), max(uses_fpu), max(secure) FROM"
            " (SELECT triple GLOB 'thumbv[678]*m-*' OR triple GLOB 'thumbv8*m.*' AS cortex_m,"
            "  triple GLOB 'riscv*' AS riscv, uses_fpu OR triple GLOB '*eabihf' AS uses_fpu, secure"
            "  FROM modules"
            " UNION ALL SELECT family = 'cortex-m', family = 'riscv', uses_fpu, secure"
            "  FROM processors)") {
        bool fpu = db_column(row, 2);
        bool secure = db_column(row, 3);
        if (db_column(row, 0))
            bytes = BASIC_FRAME + (fpu ? FPU_FRAME : 0U) + (secure ? SECURE_FRAME : 0U) +
                    (fpu && secure ? SECURE_FPU_FRAME : 0U) + FRAME_ALIGNMENT;
        else if (db_column(row, 1))
            bytes = 0; // a handler saves everything in its own frame
    }
    return bytes;
}

static struct charges find_charges(struct db *db, const struct matched_assumptions *matched) {
    uint64_t hardware = hardware_frame(db);
    uint64_t declared = UNKNOWN;
    FOR_EACH (assumption, matched->source->list)
        if (assumption->kind == ASSUME_EXCEPTION_FRAME)
            declared = assumption->amount;
    uint64_t switching = (uint64_t)DB_NUMBER(
        db,
        "SELECT coalesce(max(process_stack_bytes), 0) + ? * EXISTS (SELECT 1 FROM functions"
        " WHERE symbol = 'vTaskSwitchContext') FROM frames",
        INT(UNUSED_TOP));
    if (declared == UNKNOWN)
        return (struct charges){hardware, plus(hardware, switching), switching};
    // What the user declares beyond the processor's frame is taken to be for the switch.
    uint64_t frame = MIN_OF(declared, hardware);
    uint64_t all = MAX_OF(declared, plus(frame, switching));
    return (struct charges){declared, all, all - declared, true};
}

static bool same_level(const struct root *a, const struct root *b) {
    return a == b || (a->has_priority && b->has_priority && a->priority == b->priority);
}

// A lower number is more urgent. Without a declared priority, any order is possible.
static bool can_interrupt(const struct root *handler, const struct root *other) {
    if (!handler->is_handler || handler == other)
        return false;
    if (!handler->has_priority)
        return !other->priority_is_fixed;
    return !other->has_priority || handler->priority < other->priority;
}

// The deepest handler of each level that can interrupt the task, each with its exception frame.
static uint64_t nested_bytes(const task_list *tasks, const struct root *task) {
    uint64_t sum = 0;
    FOR_EACH (handler, *tasks) {
        bool deepest = can_interrupt(handler->root, task);
        FOR_EACH (rival, *tasks) {
            if (!deepest || !handler->root->has_priority)
                break;
            if (can_interrupt(rival->root, task) && same_level(rival->root, handler->root))
                deepest = rival->own_bytes < handler->own_bytes ||
                          (rival->own_bytes == handler->own_bytes && rival >= handler);
        }
        if (deepest)
            sum = plus(sum, handler->frame_bytes);
    }
    return sum;
}

static uint64_t added_bytes(const task_list *tasks, const struct task *task,
                            struct charges charges) {
    const struct root *root = task->root;
    // Handlers run on the main stack, so a process stack takes only the first exception frame.
    if (root->process_stack)
        return charges.process_task;
    uint64_t others = nested_bytes(tasks, root);
    if (!root->is_handler)
        return others;
    uint64_t again =
        root->vectors > 1 ? times(plus(charges.frame, task->own_bytes), root->vectors - 1) : 0;
    return plus(plus(charges.frame, again), others);
}

llscope_error *tasks_write(struct db *db, const struct matched_assumptions *matched,
                           const struct roots *roots) {
    if (!roots->list.count)
        return NULL;
    struct charges charges = find_charges(db, matched);
    if (!charges.is_declared)
        DB_RUN(db, "INSERT INTO task_notes (text) SELECT 'The image may run in TrustZone''s secure"
                   " state, which makes exceptions larger. If no non-secure interrupt can preempt"
                   " secure code, an `exception-frame` line gives the smaller size.'"
                   " FROM processors WHERE secure LIMIT 1");
    SCOPED_ARRAY task_list tasks = {0};
    FOR_EACH (root, roots->list) {
        if (charges.frame == UNKNOWN && (root->is_handler || root->process_stack) && !db->error)
            return error_new(
                LLSCOPE_ERROR_INPUT,
                "llscope does not know what this target pushes on an interrupt; add a line "
                "'exception-frame BYTES' to the assumptions");
        uint64_t own = (uint64_t)DB_NUMBER(
            db, "SELECT coalesce(worst_bytes, -1) FROM bounds WHERE function = ?",
            INT(root->function));
        TRY(PUSH(tasks, {root, own, times(plus(charges.frame, own), root->vectors)}));
    }
    FOR_EACH (task, tasks) {
        const struct root *root = task->root;
        uint64_t added = added_bytes(&tasks, task, charges);
        // Where the processor pushes nothing, the kernel saves a task's registers in some way of
        // its own.
        if (root->is_created && !charges.frame && !charges.is_declared) {
            added = UNKNOWN;
            DB_RUN(db, "INSERT OR IGNORE INTO task_notes (text) VALUES ('What an interrupt saves on"
                       " a task''s stack is not known. An `exception-frame` line gives it.')");
        }
        uint64_t total = plus(task->own_bytes, added);
        DB_RUN(db,
               "INSERT INTO tasks (function, kind, priority, own_bytes, added_bytes, total_bytes,"
               " budget, found_by, process_stack, exception_bytes, switch_bytes)"
               " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               INT(root->function), TEXT(root->is_handler ? "interrupt" : "task"),
               INT_IF(root->has_priority, root->priority),
               INT_IF(task->own_bytes != UNKNOWN, task->own_bytes), INT_IF(added != UNKNOWN, added),
               INT_IF(total != UNKNOWN, total), INT_IF(root->budget != UNKNOWN, root->budget),
               TEXT_OR_NULL(names_get(&roots->names, root->found_by)), INT(root->process_stack),
               INT_IF(charges.frame != UNKNOWN, charges.frame),
               INT_IF(added != UNKNOWN, root->process_stack ? charges.switching : 0));
    }
    return NULL;
}
