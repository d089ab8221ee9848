// Lines of the source files in the profile.
#include "output/view/view.h"

void source_cache_free(struct source_cache *cache) {
    names_free(&cache->files);
    map_free(&cache->by_file);
    array_free(&cache->lines);
    text_free(&cache->text);
}

static llscope_error *add_lines(struct source_cache *cache, const char *text) {
    while (*text) {
        size_t length = strcspn(text, "\n");
        TRY(PUSH(cache->lines, (uint32_t)cache->text.length));
        text_append(&cache->text, text, length);
        text_append(&cache->text, "", 1);
        text += length + (text[length] == '\n');
    }
    return text_check(&cache->text);
}

const char *view_source_line(struct view *view, const char *file, uint64_t line) {
    struct source_cache *cache = &view->sources;
    uint64_t key = names_intern(&cache->files, file) + 1UL;
    uint64_t range = map_get(&cache->by_file, key);
    if (!range) {
        uint32_t first = cache->lines.count;
        DB_FOR (row, view->db, "SELECT text FROM sources WHERE file = ?", TEXT(file))
            db_fail(view->db, add_lines(cache, db_column_text(row, 0)));
        range = PAIR_KEY(first + 1, cache->lines.count - first);
        db_fail(view->db, map_put(&cache->by_file, key, range));
        db_fail(view->db, text_check(&cache->files.text));
    }
    if (view->db->error || !line || line > (uint32_t)range)
        return NULL;
    return cache->text.bytes + cache->lines.items[(range >> 32) + line - 2];
}

void sources_print_hint(struct view *view) {
    text_lines(view,
               "SELECT 'The source of system headers is left out: --system-source on `run` or"
               " `record` keeps it.' FROM functions WHERE :function IN (0, id) AND system"
               " AND module AND file NOT GLOB '*.rs' AND file NOT IN (SELECT file FROM sources)"
               " AND EXISTS (SELECT 1 FROM sources) LIMIT 1");
}
