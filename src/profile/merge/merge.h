// Summing profiles. One input at a time is attached to the sum, and its tables are read as in_NAME.
// Its rows get ids in the sum: the code's by their content, and the run's after those in use.
#pragma once

#include "profile/file_names.h"
#include "profile/profile.h"
#include "profile/texts.h"

enum id_kind {
    ID_MODULE,
    ID_FUNCTION,
    ID_LOCATION,
    ID_SITE,
    ID_OBJECT,
    ID_FRAME,
    ID_STACK,
    ID_CONTEXT,
    ID_PATH_FRAME,
    ID_TYPE,
    ID_FIELD,
    ID_TARGET_LIST,
    // The rest are never matched.
    ID_THREAD,
    ID_PROCESS,
    ID_PASS,
    ID_PASS_FUNCTION,
    ID_REMARK,
    ID_REGION,
    ID_TRACE,
    ID_SHARED_LINE,
    ID_EDGE,
    ID_RUN,
    ID_KINDS,
    ID_NONE = ID_KINDS,
};

// SQL has NAME_id(ID) for a row's id in the sum, and is_new_NAME(ID) for whether it brings the row.
struct id_space {
    bool shifted;
    uint64_t offset, count;
    struct map ids; // of the present input, plus one: twice the id in the sum, plus whether new
    struct names contents;
    struct map by_content;
};

// What the SQL function renamed() does to files' names.
struct renames {
    struct names names;
    struct map map; // from 1 + a name to a name
};

struct merger {
    struct db *db;
    const char *const *paths;
    size_t count, input;
    struct id_space spaces[ID_KINDS];
    struct map shapes, bodies; // digests, by a function's name in its module
    struct bulk bulk;
    struct texts texts;
    struct file_names files;
    struct renames renames;
    bool keeps_traces, keeps_contexts, keeps_caches;
    uint64_t tick_femtoseconds;
};

// In ids.c.
void ids_add_functions(struct merger *merger, bool add);
// Whether the column holds ids, and the name of the SQL function that turns them into the sum's.
const char *ids_name_of_column(const char *column);
const char *ids_name(enum id_kind kind);
// 0 stays 0, where ids are matched.
uint64_t id_in_sum(const struct id_space *space, uint64_t id);
llscope_error *id_set(struct id_space *space, uint64_t id, uint64_t in_sum, bool is_new);
// The slot for the id of the row with this content, which is 0 if there is none yet.
llscope_error *id_slot(struct id_space *space, const char *content, uint64_t **slot);
// Numbers all of the input's rows, after its modules and functions.
llscope_error *ids_match_rest(struct merger *merger);
void ids_next_input(struct merger *merger);
void ids_free(struct merger *merger);

// In builds.c.
extern const char builds_tables[];
llscope_error *builds_match_code(struct merger *merger);
llscope_error *builds_finish(struct merger *merger);

// In files.c.
void files_sql_renamed(sqlite3_context *context, int count, sqlite3_value **values);
// The column's value with its files renamed, or NULL if it names none.
const char *files_renamed_column(const char *table, const char *column);
// Once modules are paired. From then on, the input's tables have the sum's paths for their files.
llscope_error *files_match(struct merger *merger);
void files_next_input(struct merger *merger);
llscope_error *files_finish(struct merger *merger);
void files_free(struct merger *merger);

// In facts.c. Reading refuses inputs whose sum would mislead.
llscope_error *facts_read(struct merger *merger);
void facts_finish(struct merger *merger);

// In rows.c.
void rows_attach(struct merger *merger);
llscope_error *rows_copy(struct merger *merger);
void rows_detach(struct merger *merger);

// In targets.c. The first comes after the input's rows are copied.
void targets_unite(struct merger *merger);
void targets_finish(struct merger *merger);

// In events.c.
llscope_error *events_copy(struct merger *merger);
