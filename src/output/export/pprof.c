// pprof's gzipped protocol buffer. Messages that follow each other read as one, so each string,
// location and sample is written as a profile of its own when it is first needed.
#include "output/export/stacks.h"

#include "output/view/packer.h"
#include "pprof.pb-c.h"

#define ZLIB_CONST
#include <zlib.h>

enum { MAPPING = 1, GZIP_BITS = 15 + 16, FLUSH_BYTES = 1 << 16 };

// Numbers things from 1, by a text that describes them.
struct numbering {
    struct names keys;
    struct map numbers;
};

struct pprof {
    struct exporter *exporter;
    z_stream gzip;
    struct packer packer;
    struct text packed, key;
    struct numbering strings, functions, locations;
    index_array place_locations; // 0 for one that has not been written
    ARRAY(uint64_t) stack;
    uint32_t written_notes;
};

static void pprof_free(struct pprof *out) {
    packer_free(&out->packer);
    deflateEnd(&out->gzip);
    text_free(&out->packed);
    text_free(&out->key);
    struct numbering *numberings[] = {&out->strings, &out->functions, &out->locations};
    for (size_t i = 0; i < LENGTH(numberings); i++) {
        names_free(&numberings[i]->keys);
        map_free(&numberings[i]->numbers);
    }
    array_free(&out->place_locations);
    array_free(&out->stack);
}

static void deflate_piece(z_stream *gzip, struct piece *piece, int flush) {
    unsigned char bytes[1 << 14];
    gzip->next_in = (const unsigned char *)text_string(&piece->plain);
    gzip->avail_in = (unsigned)piece->plain.length;
    do {
        gzip->next_out = bytes;
        gzip->avail_out = sizeof bytes;
        deflate(gzip, flush);
        text_append(&piece->packed, bytes, sizeof bytes - gzip->avail_out);
    } while (!gzip->avail_out);
}

static void pack_piece(void *gzip, struct piece *piece) {
    deflate_piece(gzip, piece, Z_NO_FLUSH);
}

static void write_part(struct pprof *out, Pprof__Profile part) {
    part.base.descriptor = &pprof__profile__descriptor;
    if (text_reserve(&out->packed, pprof__profile__get_packed_size(&part)))
        out->packed.length +=
            pprof__profile__pack(&part, (uint8_t *)out->packed.bytes + out->packed.length);
    if (out->packed.length >= FLUSH_BYTES)
        db_fail(out->exporter->view.db, packer_add(&out->packer, &out->packed, ""));
}

// Whether `key` is new. Running out of memory is noted in `packed`.
static bool number(struct pprof *out, struct numbering *numbering, const struct text *key,
                   uint64_t *id) {
    name_id name = names_intern(&numbering->keys, text_string(key));
    uint64_t *slot = name && !key->failed ? map_slot(&numbering->numbers, name) : NULL;
    out->packed.failed |= !slot;
    bool is_new = slot && !*slot;
    if (is_new)
        *slot = numbering->numbers.count;
    *id = slot ? *slot : 0;
    return is_new;
}

// pprof prints names on a terminal as they are, and a string must be UTF-8.
static int64_t string_index(struct pprof *out, const char *string) {
    SCOPED_TEXT struct text safe = {0};
    text_append_safe(&safe, string);
    uint64_t index = 0;
    if (*string && number(out, &out->strings, &safe, &index))
        write_part(out, (Pprof__Profile){.n_string_table = 1, .string_table = &safe.bytes});
    return (int64_t)index;
}

static void append_key(struct text *key, const struct stack_frame *frame, uint32_t line) {
    const uint32_t numbers[] = {frame->name, frame->symbol, frame->file, line};
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        text_append_number(key, numbers[i]);
        text_add(key, " ");
    }
}

static uint64_t function_id(struct pprof *out, const struct names *names,
                            const struct stack_frame *frame) {
    text_clear(&out->key);
    append_key(&out->key, frame, 0);
    Pprof__Function function = PPROF__FUNCTION__INIT;
    if (number(out, &out->functions, &out->key, &function.id)) {
        function.name = string_index(out, frame->name ? names_get(names, frame->name) : "?");
        // pprof rewrites a name that equals the system's, as if it were mangled.
        if (frame->symbol != frame->name)
            function.system_name = string_index(out, names_get(names, frame->symbol));
        function.filename = string_index(out, names_get(names, frame->file));
        write_part(out,
                   (Pprof__Profile){.n_function = 1, .function = &(Pprof__Function *){&function}});
    }
    return function.id;
}

// A location is a physical frame with those that were inlined into it.
static llscope_error *find_location(struct pprof *out, const struct stacks *stacks,
                                    uint32_t innermost) {
    const struct stack_place *places = stacks->places.items;
    text_clear(&out->key);
    for (uint32_t at = innermost; at; at = places[at].outer)
        append_key(&out->key, &places[at].frame, places[at].frame.line);
    Pprof__Location location = PPROF__LOCATION__INIT;
    bool is_new = number(out, &out->locations, &out->key, &location.id);
    out->place_locations.items[innermost] = (uint32_t)location.id;
    if (!is_new)
        return NULL;
    SCOPED_ARRAY ARRAY(Pprof__Line) lines = {0};
    SCOPED_ARRAY ARRAY(Pprof__Line *) pointers = { 0 };
    TRY(EXTEND(lines, places[innermost].frame_count));
    for (uint32_t at = innermost; at; at = places[at].outer) {
        Pprof__Line *line = &lines.items[pointers.count];
        pprof__line__init(line);
        line->function_id = function_id(out, &stacks->graph.names, &places[at].frame);
        line->line = places[at].frame.line;
        TRY(PUSH(pointers, line));
    }
    location.mapping_id = MAPPING;
    location.n_line = pointers.count;
    location.line = pointers.items;
    write_part(out, (Pprof__Profile){.n_location = 1, .location = &(Pprof__Location *){&location}});
    return NULL;
}

static llscope_error *take_stack(struct stacks *stacks, enum metric metric, uint64_t amount) {
    struct pprof *out = stacks->user;
    TRY(EXTEND(out->place_locations, stacks->places.count));
    out->stack.count = 0;
    FOR_EACH (place, stacks->path) {
        if (!out->place_locations.items[*place])
            TRY(find_location(out, stacks, *place));
        TRY(PUSH(out->stack, out->place_locations.items[*place]));
    }
    int64_t values[METRIC_COUNT];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    FOR_METRICS (column, out->exporter->metrics)
        values[sample.n_value++] = column == metric ? (int64_t)amount : 0;
    sample.value = values;
    sample.n_location_id = out->stack.count;
    sample.location_id = out->stack.items;
    write_part(out, (Pprof__Profile){.n_sample = 1, .sample = &(Pprof__Sample *){&sample}});
    return text_check(&out->packed);
}

static void write_new_notes(struct pprof *out) {
    uint32_t count = 0;
    FOR_NAMES (note, out->exporter->notes) {
        if (++count <= out->written_notes)
            continue;
        int64_t comment = string_index(out, note);
        write_part(out, (Pprof__Profile){.n_comment = 1, .comment = &comment});
    }
    out->written_notes = count;
}

static void write_header(struct pprof *out) {
    const struct exporter *exporter = out->exporter;
    write_part(out, (Pprof__Profile){.n_string_table = 1, .string_table = &(char *){""}});
    FOR_METRICS (metric, exporter->metrics) {
        Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
        type.type = string_index(out, metric_kinds[metric].name);
        type.unit = string_index(out, metric_kinds[metric].unit);
        write_part(
            out, (Pprof__Profile){.n_sample_type = 1, .sample_type = &(Pprof__ValueType *){&type}});
    }
    int64_t first = string_index(out, metric_kinds[exporter->first].name);
    write_part(out, (Pprof__Profile){.default_sample_type = first});
    write_new_notes(out);
    // These tell pprof not to look for a binary.
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING;
    mapping.has_functions = mapping.has_filenames = true;
    mapping.has_line_numbers = mapping.has_inline_frames = true;
    write_part(out, (Pprof__Profile){.n_mapping = 1, .mapping = &(Pprof__Mapping *){&mapping}});
}

// A failure to write is found when the stream is closed.
static llscope_error *finish(struct pprof *out) {
    TRY(text_check(&out->packed));
    TRY(packer_finish(&out->packer));
    for (const struct piece *piece = out->packer.first; piece; piece = piece->next)
        fwrite(text_string(&piece->packed), 1, piece->packed.length, out->exporter->view.stream);
    struct piece last = {.plain = out->packed};
    deflate_piece(&out->gzip, &last, Z_FINISH);
    llscope_error *error = export_flush(out->exporter, &last.packed);
    text_free(&last.packed);
    return error;
}

llscope_error *export_pprof(struct exporter *exporter) {
    TRY(export_choose_metrics(exporter, ALL_METRICS, true));
    SCOPED(pprof_free)
    struct pprof out = {exporter, .packer = {pack_piece, &out.gzip, .in_order = true}};
    SCOPED(stacks_free) struct stacks stacks = {exporter, take_stack, &out};
    TRY(stacks_load(&stacks));
    if (deflateInit2(&out.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_BITS, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return error_no_memory();
    write_header(&out);
    FOR_METRICS (metric, exporter->metrics)
        TRY(stacks_walk(&stacks, metric));
    write_new_notes(&out);
    return finish(&out);
}
