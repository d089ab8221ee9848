// The cache lines that several threads wrote.
#include "reader/write/writer.h"

// A buffer that passes between threads has millions.
enum { MAX_LINES = 1000 };

struct shared_line {
    const struct sharing *sharing;
    uint32_t process, index;
    uint64_t writes, most_writes, mask;
    bool overlapping;
};

typedef ARRAY(struct shared_line) shared_lines;

static llscope_error *gather(shared_lines *lines, uint32_t process, const struct sharing *sharing) {
    uint32_t first = lines->count;
    TRY(EXTEND(*lines, (size_t)first + sharing->lines.count));
    for (uint32_t index = 0; index < sharing->lines.count; index++)
        lines->items[first + index] = (struct shared_line){sharing, process, index};
    FOR_EACH (writer, sharing->writers) {
        struct shared_line *line = &lines->items[first + writer->line];
        line->writes += writer->count;
        line->most_writes = MAX_OF(line->most_writes, writer->count);
        line->overlapping |= (line->mask & writer->mask) != 0;
        line->mask |= writer->mask;
    }
    return NULL;
}

static int by_contention(const void *a, const void *b) {
    const struct shared_line *x = a, *y = b;
    int order = COMPARE(y->writes - y->most_writes, x->writes - x->most_writes);
    return order ? order : COMPARE(PAIR_KEY(x->process, x->index), PAIR_KEY(y->process, y->index));
}

static void write_writers(struct writer *writer, const struct map *ids, uint32_t process,
                          const struct sharing *sharing) {
    FOR_EACH (one, sharing->writers) {
        struct db_value id = INT(map_get(ids, PAIR_KEY(process + 1, one->line)));
        struct db_value thread = INT(sharing->sites.items[one->sites].thread);
        if (!id.integer)
            continue;
        DB_RUN(writer->db,
               "INSERT INTO shared_writers (shared_line, thread, writes, mask)"
               " VALUES (?, ?, ?, ?)",
               id, thread, INT(one->count), INT(one->mask));
        for (uint32_t at = one->sites; at; at = sharing->sites.items[at].earlier) {
            uint32_t row = 0;
            const struct unit *unit =
                recording_site(writer->recording, sharing->sites.items[at].site, &row);
            DB_RUN(writer->db,
                   "INSERT INTO shared_sites (shared_line, thread, site, object)"
                   " VALUES (?, ?, ?, ?)",
                   id, thread, INT_IF(unit, unit ? writer_site(writer, unit, row) : 0),
                   INT_IF(unit, sharing->sites.items[at].object));
        }
    }
}

llscope_error *write_sharing(struct writer *writer) {
    const struct decoder *decoder = writer->recording->decoder;
    SCOPED_ARRAY ARRAY(struct ended_sharing) processes = {0};
    FOR_EACH (ended, decoder->ended_sharing)
        TRY(PUSH(processes, *ended));
    for (uint32_t process = 0; process < decoder->spaces.count; process++)
        if (decoder->spaces.items[process])
            TRY(PUSH(processes, {process, decoder->spaces.items[process]->sharing}));
    SCOPED_ARRAY shared_lines lines = {0};
    FOR_EACH (process, processes)
        TRY(gather(&lines, process->process, &process->sharing));
    SORT(lines, by_contention);
    while (lines.count && LAST(lines).writes == LAST(lines).most_writes)
        lines.count--;
    writer_fact(writer, "shared_line_count", INT(lines.count));

    SCOPED_MAP struct map ids = {0};
    for (uint32_t id = 1; id <= MIN_OF(lines.count, MAX_LINES); id++) {
        const struct shared_line *line = &lines.items[id - 1];
        TRY(map_put(&ids, PAIR_KEY(line->process + 1, line->index), id));
        DB_RUN(writer->db,
               "INSERT INTO shared_lines (id, process, address, writes, contended_writes,"
               " overlapping) VALUES (?, ?, ?, ?, ?, ?)",
               INT(id), INT(line->process),
               INT(line->sharing->lines.items[line->index] << decoder->line_shift),
               INT(line->writes), INT(line->writes - line->most_writes), INT(line->overlapping));
    }
    FOR_EACH (process, processes)
        write_writers(writer, &ids, process->process, &process->sharing);
    return NULL;
}
