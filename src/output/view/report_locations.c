#include "output/view/report_locations.h"

#include "profile/texts.h"

void used_locations_free(struct used_locations *locations) {
    array_free(&locations->all);
    names_free(&locations->fields);
    array_free(&locations->used);
    array_free(&locations->copies);
    map_free(&locations->last_copies);
}

// The texts of one column that have been seen. Each is in very many rows.
struct seen_texts {
    struct db *db;
    int column;
    const char *key;
    bool is_function;
    struct names texts;
    struct map known, fields;
};

static void seen_texts_free(struct seen_texts *seen) {
    names_free(&seen->texts);
    map_free(&seen->known);
    map_free(&seen->fields);
}

static llscope_error *find_field(struct used_locations *locations, struct seen_texts *seen,
                                 sqlite3_stmt *row, name_id *field) {
    bool is_null = db_column_is_null(row, seen->column);
    name_id name = texts_intern(seen->db, row, seen->column, &seen->texts, &seen->known);
    uint64_t *known = map_slot(&seen->fields, is_null ? 1 : name + 2UL);
    if (!known || seen->texts.text.failed)
        return error_no_memory();
    if (!*known) {
        const char *text = is_null ? NULL : names_get(&seen->texts, name);
        SCOPED_TEXT struct text shown = {0};
        SCOPED_TEXT struct text json = {0};
        text_printf(&json, ",\"%s\": %s", seen->key, text ? "" : "null");
        if (text) {
            (seen->is_function ? append_brief_name : text_add)(&shown, text);
            text_append_json(&json, text_string(&shown));
        }
        *known = names_intern(&locations->fields, text_string(&json));
        TRY(text_check(shown.failed ? &shown : json.failed ? &json : &locations->fields.text));
    }
    *field = (name_id)*known;
    return NULL;
}

llscope_error *used_locations_load(struct used_locations *locations, struct view *view) {
    SCOPED(seen_texts_free) struct seen_texts functions = {view->db, 1, "name", true};
    SCOPED(seen_texts_free) struct seen_texts files = {view->db, 2, "file"};
    DB_FOR (row, view->db,
            "SELECT id, function_name, file, line, inlined_at, system FROM stored_locations"
            " WHERE id > 0") {
        uint64_t id = db_column(row, 0);
        uint64_t inlined_at = db_column(row, 4);
        struct report_location location = {.line = (uint32_t)db_column(row, 3),
                                           .inlined_at = inlined_at < id ? (uint32_t)inlined_at : 0,
                                           .has_line = !db_column_is_null(row, 3),
                                           .has_system = !db_column_is_null(row, 5),
                                           .system = db_column(row, 5)};
        TRY(find_field(locations, &functions, row, &location.name));
        TRY(find_field(locations, &files, row, &location.file));
        TRY(EXTEND(locations->all, id + 1));
        locations->all.items[id] = location;
    }
    return NULL;
}

llscope_error *used_locations_add(struct used_locations *locations, const char *ids) {
    struct report_location *all = locations->all.items;
    for (const char *at = ids; at && *at; at = strchr(at + 1, ',')) {
        for (uint64_t id = strtoull(at + 1, NULL, 10);
             id < locations->all.count && all[id].name && !all[id].is_used;
             id = all[id].inlined_at) {
            all[id].is_used = true;
            TRY(PUSH(locations->used, (uint32_t)id));
        }
    }
    return NULL;
}

static int by_id(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void append_number(struct text *json, const char *key, bool is_known, uint32_t number) {
    text_add(json, key);
    if (is_known)
        text_append_number(json, number);
    else
        text_add(json, "null");
}

static llscope_error *note_copy(struct used_locations *locations, uint32_t holder,
                                const struct report_location *location) {
    struct inlined_copy copy = {holder, location->line, location->name, location->file};
    uint64_t last = map_get(&locations->last_copies, copy.name);
    if (last && locations->copies.items[last - 1].holder == holder) {
        if (copy.line < locations->copies.items[last - 1].line)
            locations->copies.items[last - 1] = copy;
        return NULL;
    }
    TRY(PUSH(locations->copies, copy));
    return map_put(&locations->last_copies, copy.name, locations->copies.count);
}

llscope_error *used_locations_take(struct used_locations *locations, uint64_t function,
                                   struct text *json) {
    SORT(locations->used, by_id);
    FOR_EACH (id, locations->used) {
        struct report_location *location = &locations->all.items[*id];
        location->is_used = false;
        append_number(json, id == locations->used.items ? "{\"id\": " : ",{\"id\": ", true, *id);
        text_add(json, names_get(&locations->fields, location->name));
        text_add(json, names_get(&locations->fields, location->file));
        append_number(json, ",\"line\": ", location->has_line, location->line);
        append_number(json, ",\"inlined_at\": ", location->inlined_at, location->inlined_at);
        text_add(json, ",\"system\": ");
        text_add(json, !location->has_system ? "null}" : location->system ? "true}" : "false}");
        if (location->inlined_at && location->line)
            TRY(note_copy(locations, (uint32_t)function, location));
    }
    locations->used.count = 0;
    return NULL;
}

// There may be very many copies, so each has only the ids of its name and its file.
void used_locations_append_inlined(const struct used_locations *locations, struct text *json) {
    const struct text *fields = &locations->fields.text;
    text_add(json, "{\"texts\":{");
    for (size_t at = 1; at < fields->length; at += strlen(fields->bytes + at) + 1)
        text_printf(json, "%s\"%zu\":{%s}", at > 1 ? "," : "", at,
                    fields->bytes + at + strlen(","));
    text_add(json, "},\"copies\":[");
    FOR_EACH (copy, locations->copies)
        text_printf(json, "%s[%u,%u,%u,%u]", copy > locations->copies.items ? "," : "",
                    copy->holder, copy->name, copy->file, copy->line);
    text_add(json, "]}");
}
