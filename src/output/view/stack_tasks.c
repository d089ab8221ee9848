// Each task and interrupt handler against its own stack.
#include "output/view/stack.h"

#define TASKS " FROM tasks t JOIN functions f ON f.id = function ORDER BY t.rowid"

#define FIGURES                                                                                    \
    "SELECT kind AS \"<kind\", priority AS \">priority\", own_bytes AS \"#own\","                  \
    " added_bytes AS \"#interrupts\", total_bytes AS \"#total\","                                  \
    " coalesce(budget, '') AS \"#budget\", f.name AS \"&function\","
#define VERDICT                                                                                    \
    " CASE WHEN total_bytes ISNULL THEN 'unproven' WHEN total_bytes > budget THEN 'over'"          \
    " WHEN budget NOTNULL THEN 'fits' END AS \"<\""

void stack_print_tasks(struct view *view) {
    bool any_found = DB_NUMBER(view->db, "SELECT count(found_by) FROM tasks");
    text_table_of(view, "Tasks and interrupt handlers", UINT64_MAX,
                  any_found ? FIGURES " found_by AS \"-found by\"," VERDICT TASKS
                            : FIGURES VERDICT TASKS);
    text_lines(view,
               "SELECT 'An exception takes ' || counted(max(exception_bytes), 'byte') ||"
               " coalesce(', and a context switch ' || nullif(max(switch_bytes), 0) ||"
               "  ' more of a task''s stack', '') || '.' FROM tasks"
               " WHERE exception_bytes AND (process_stack OR kind = 'interrupt') HAVING count(*)");
    text_lines(view, "SELECT text FROM task_notes ORDER BY rowid");
}

void stack_json_tasks(struct view *view) {
    json_rows(view, "tasks",
              "SELECT f.key AS id, f.name, kind, priority, own_bytes AS worst_bytes,"
              " added_bytes AS interrupt_bytes, total_bytes, budget AS budget_bytes, found_by,"
              " process_stack AS \"?process_stack\", exception_bytes, switch_bytes" TASKS);
}
