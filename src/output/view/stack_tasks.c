// Each task and interrupt handler against its own stack.
#include "output/view/stack.h"

bool stack_print_tasks(struct view *view) {
    return text_table_of(
        view, "Tasks and interrupt handlers", UINT64_MAX,
        "SELECT kind AS \"<kind\", priority AS \">priority\", own_bytes AS \"#own\","
        " added_bytes AS \"#interrupts\", total_bytes AS \"#total\","
        " coalesce(budget, '') AS \"#budget\", f.name AS \"&function\","
        " CASE WHEN total_bytes ISNULL THEN 'unproven' WHEN total_bytes > budget THEN 'over'"
        " WHEN budget NOTNULL THEN 'fits' END AS \"<\""
        " FROM tasks JOIN functions f ON f.id = function");
}

void stack_json_tasks(struct view *view) {
    json_rows(view, "tasks",
              "SELECT f.key AS id, f.name, kind, priority, own_bytes AS worst_bytes,"
              " added_bytes AS interrupt_bytes, total_bytes, budget AS budget_bytes"
              " FROM tasks JOIN functions f ON f.id = function");
}
