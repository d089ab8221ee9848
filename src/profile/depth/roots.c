#include "profile/depth/roots.h"

enum { NMI_VECTOR = 2, HARD_FAULT_VECTOR = 3 };

static const struct {
    const char *symbols;
    struct task_arguments arguments;
} known_creators[] = {
    {"xTaskCreate xTaskCreateStatic xTaskCreateAffinitySet xTaskCreateStaticAffinitySet"
     " MPU_xTaskCreate MPU_xTaskCreateStatic",
     {1, 3, true}},
    {"xTaskCreatePinnedToCore xTaskCreateStaticPinnedToCore", {1, 3}}, // these count bytes
    // These take the size, or all, in a struct.
    {"osThreadNew", {1}},
    {"osThreadCreate xTaskCreateRestricted xTaskCreateRestrictedStatic", {0}},
};

// A copy that the compiler has specialised may have its arguments anywhere, or have lost them.
static const struct task_arguments specialised;

// FreeRTOS creates these by calls that the compiler may have inlined.
static const char kernel_tasks[] = "prvIdleTask prvPassiveIdleTask prvTimerTask";

struct finder {
    struct db *db;
    const struct matched_assumptions *matched;
    uint32_t function_count;
    struct roots *roots;
    struct map creators; // from a function to its task_arguments
    index_array kernel_tasks;
};

static void finder_free(struct finder *finder) {
    map_free(&finder->creators);
    array_free(&finder->kernel_tasks);
}

void roots_free(struct roots *roots) {
    array_free(&roots->list);
    names_free(&roots->names);
}

static uint32_t function_in(const struct finder *finder, sqlite3_stmt *row, int column) {
    return db_column(row, column) <= finder->function_count ? (uint32_t)db_column(row, column) : 0;
}

static struct root *find_root(const struct finder *finder, uint32_t function, bool is_handler) {
    FOR_EACH (root, finder->roots->list)
        if (root->function == function && root->is_handler == is_handler)
            return root;
    return NULL;
}

static void note(const struct finder *finder, const char *text) {
    DB_RUN(finder->db, "INSERT OR IGNORE INTO task_notes (text) VALUES (?)", TEXT(text));
}

// The format is SQLite's, and takes the function's name and then the word.
static void note_on(const struct finder *finder, uint32_t function, const char *format,
                    const char *word) {
    DB_RUN(finder->db,
           "INSERT OR IGNORE INTO task_notes (text) SELECT printf(?, name, ?) FROM functions"
           " WHERE id = ?",
           TEXT(format), TEXT(word), INT(function));
}

static llscope_error *add_declared(struct finder *finder) {
    const struct matched_assumptions *matched = finder->matched;
    for (uint32_t i = 0; i < matched->source->list.count; i++) {
        const struct assumption *declared = &matched->source->list.items[i];
        if (declared->kind != ASSUME_TASK && declared->kind != ASSUME_INTERRUPT)
            continue;
        FOR_EACH (function, matched->targets.items[i])
            TRY(PUSH(finder->roots->list,
                     {*function, declared->kind == ASSUME_INTERRUPT, declared->process_stack, false,
                      declared->has_priority, false, declared->priority, declared->amount, 1}));
    }
    return NULL;
}

// A function that is created several times is held to its smallest stack. A declaration keeps what
// it says, and gains what it leaves out.
static llscope_error *add_task(struct finder *finder, struct root task, const char *found_by) {
    struct root *known = find_root(finder, task.function, false);
    task.is_created = task.process_stack;
    if (!known) {
        task.found_by = names_intern(&finder->roots->names, found_by);
        return PUSH(finder->roots->list, task);
    }
    known->process_stack |= task.process_stack;
    known->is_created |= task.is_created;
    if (known->found_by || known->budget == LLSCOPE_UNKNOWN_BYTES)
        known->budget = MIN_OF(known->budget, task.budget);
    return NULL;
}

static llscope_error *add_reset_entries(struct finder *finder) {
    DB_FOR (row, finder->db,
            "SELECT function, coalesce((SELECT min(stack_bytes) FROM images), -1)"
            " FROM image_entries WHERE kind = 'entry'")
        if (function_in(finder, row, 0))
            TRY(add_task(finder,
                         (struct root){function_in(finder, row, 0), .budget = db_column(row, 1)},
                         "entry"));
    return NULL;
}

static llscope_error *add_handler(struct finder *finder, sqlite3_stmt *row, bool any_declared) {
    uint32_t function = function_in(finder, row, 0);
    uint32_t vectors = (uint32_t)db_column(row, 1);
    int64_t first = (int64_t)db_column(row, 2);
    bool returns = db_column(row, 3);
    if (!function || find_root(finder, function, true))
        return NULL;
    if (!finder->matched->firmware) {
        note_on(finder, function,
                "%s is in the vector table, but is not declared, so the totals leave it out. "
                "--firmware adds it.",
                "");
        return NULL;
    }
    if (any_declared)
        note_on(finder, function,
                "%s is in the vector table, but is not declared. It is counted all the same.", "");
    if (vectors > 1)
        note_on(finder, function,
                returns ? "%s serves %s vectors, and is counted for each. An `interrupt` line "
                          "says that it does not interrupt itself."
                        : "%s serves %s vectors. It never returns, so it is counted once.",
                db_column_text(row, 1));
    bool fixed = vectors == 1 && (first == NMI_VECTOR || first == HARD_FAULT_VECTOR);
    return PUSH(finder->roots->list,
                {function, .is_handler = true, .has_priority = fixed, .priority_is_fixed = fixed,
                 .priority = first == NMI_VECTOR ? -2 : -1, .budget = LLSCOPE_UNKNOWN_BYTES,
                 .vectors = returns ? vectors : 1,
                 .found_by = names_intern(&finder->roots->names, "vector-table")});
}

static llscope_error *add_handlers(struct finder *finder) {
    bool any_declared = false;
    FOR_EACH (root, finder->roots->list)
        any_declared |= root->is_handler;
    DB_FOR (row, finder->db,
            "SELECT function, count(*), min(number), max(returns) FROM image_entries"
            " WHERE kind = 'vector' GROUP BY function ORDER BY 3")
        TRY(add_handler(finder, row, any_declared));
    DB_RUN(finder->db,
           "INSERT OR IGNORE INTO task_notes (text) SELECT printf('Vector %d leads to 0x%x, where"
           " the image has no code, so the totals leave that handler out.', number, address)"
           " FROM image_entries WHERE kind = 'vector' AND function ISNULL");
    return NULL;
}

static llscope_error *find_creators(struct finder *finder) {
    DB_FOR (
        row, finder->db,
        "SELECT id, symbol FROM functions WHERE instr(symbol, 'Task') OR instr(symbol, 'Thread')") {
        char stem[48];
        const char *symbol = db_column_text(row, 1);
        snprintf(stem, sizeof stem, "%.*s", (int)strcspn(symbol, "."), symbol);
        uint32_t function = function_in(finder, row, 0);
        if (function && is_one_of(stem, kernel_tasks))
            TRY(PUSH(finder->kernel_tasks, function));
        for (size_t i = 0; function && i < LENGTH(known_creators); i++)
            if (is_one_of(stem, known_creators[i].symbols))
                TRY(map_put(
                    &finder->creators, function,
                    KEY(equal(stem, symbol) ? &known_creators[i].arguments : &specialised)));
    }
    const struct matched_assumptions *matched = finder->matched;
    for (uint32_t i = 0; i < matched->source->list.count; i++)
        if (matched->source->list.items[i].kind == ASSUME_CREATOR)
            FOR_EACH (function, matched->targets.items[i])
                TRY(map_put(&finder->creators, *function,
                            KEY(&matched->source->list.items[i].arguments)));
    return NULL;
}

enum { CALLER, CALLEE, ADDRESS, CREATOR_NAME };

// Says whether the task's function is known on every path to the call.
static llscope_error *add_tasks_of_call(struct finder *finder, sqlite3_stmt *call,
                                        const struct task_arguments *arguments, bool *all_known) {
    bool any = false;
    *all_known = true;
    DB_FOR (
        row, finder->db,
        "SELECT function, (SELECT value FROM call_arguments WHERE caller = ?1 AND address = ?2"
        "  AND path = a.path AND position = ?4) * iif(?5, (SELECT max(word_bytes) FROM images), 1)"
        " FROM call_arguments a WHERE caller = ?1 AND address = ?2"
        " AND iif(?6, function NOTNULL, position = ?3)",
        INT(db_column(call, CALLER)), INT(db_column(call, ADDRESS)), INT(arguments->entry),
        INT(arguments->stack), INT(arguments->in_words), INT(arguments == &specialised)) {
        struct root task = {function_in(finder, row, 0), .process_stack = true,
                            .budget = db_column_is_null(row, 1) ? LLSCOPE_UNKNOWN_BYTES
                                                                : db_column(row, 1)};
        any = true;
        *all_known &= task.function != 0;
        if (task.function)
            TRY(add_task(finder, task, db_column_text(call, CREATOR_NAME)));
        const struct root *root = find_root(finder, task.function, false);
        if (root && task.budget == LLSCOPE_UNKNOWN_BYTES &&
            (root->found_by || root->budget == LLSCOPE_UNKNOWN_BYTES))
            note_on(finder, task.function,
                    "The size of the stack of %s is not a constant argument of %s. A `task` line "
                    "with a budget gives it.",
                    db_column_text(call, CREATOR_NAME));
    }
    *all_known &= any && arguments != &specialised;
    return NULL;
}

static llscope_error *add_created_tasks(struct finder *finder) {
    TRY(find_creators(finder));
    DB_FOR (call, finder->db,
            "SELECT caller, callee, c.address, f.name FROM machine_calls c"
            " JOIN functions f ON f.id = callee WHERE callee > 0 AND caller > 0") {
        const struct task_arguments *arguments =
            map_get_pointer(&finder->creators, db_column(call, CALLEE));
        bool all_known = true;
        if (arguments)
            TRY(add_tasks_of_call(finder, call, arguments, &all_known));
        // One creating function may pass its arguments on to another.
        if (!all_known && !map_get(&finder->creators, db_column(call, CALLER)))
            note_on(finder, function_in(finder, call, CALLER),
                    "%s calls %s with arguments that are not constant, so a task may be missing. "
                    "A `task` line declares it, and a `creator` line names a wrapper.",
                    db_column_text(call, CREATOR_NAME));
    }
    FOR_EACH (function, finder->kernel_tasks) {
        bool was_found = find_root(finder, *function, false);
        TRY(add_task(
            finder,
            (struct root){*function, .process_stack = true, .budget = LLSCOPE_UNKNOWN_BYTES},
            "vTaskStartScheduler"));
        if (!was_found)
            note_on(finder, *function,
                    "The size of the stack of %s was not found. A `task` line with a budget gives "
                    "it.",
                    "");
    }
    return NULL;
}

static void note_what_is_missing(const struct finder *finder) {
    bool has_tasks = false;
    FOR_EACH (root, finder->roots->list)
        has_tasks |= root->process_stack;
    bool switches = DB_NUMBER(finder->db, "SELECT 1 FROM machine_gaps"
                                          " WHERE cause = 'sets-process-stack' LIMIT 1");
    if (has_tasks && switches &&
        !DB_NUMBER(finder->db, "SELECT max(process_stack_bytes) FROM frames"))
        note(finder, "The context switch was not seen to save anything on a task's stack. If it "
                     "does, an `exception-frame` line must include that.");
    if (!has_tasks && switches)
        note(finder, "The image switches between tasks, but no call that creates one was found. A "
                     "`creator` line names such a call.");
    if (!DB_NUMBER(finder->db, "SELECT count(vector_table) FROM images"))
        note(finder, "No Cortex-M vector table was found, so the totals have only the handlers "
                     "that `interrupt` lines declare.");
}

llscope_error *roots_find(struct db *db, const struct matched_assumptions *matched,
                          uint32_t function_count, struct roots *roots) {
    SCOPED(finder_free) struct finder finder = {db, matched, function_count, roots};
    TRY(add_declared(&finder));
    if (!matched->firmware)
        return roots->list.count ? add_handlers(&finder) : NULL;
    if (!DB_NUMBER(db, "SELECT count(*) FROM images") && !db->error)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "tasks and handlers can be found only in a linked image that runs without "
                         "an operating system; for other inputs, declare them in the assumptions");
    TRY(add_reset_entries(&finder));
    TRY(add_created_tasks(&finder));
    TRY(add_handlers(&finder));
    note_what_is_missing(&finder);
    return text_check(&roots->names.text);
}
