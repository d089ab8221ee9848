#include "reader/code/code.h"

#include "binary/unit_code.h"
#include "machine/dynamic.h"
#include "machine/firmware.h"

#include <elf.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct gathering {
    struct program_code *code;
    const struct recording *recording;
    struct map by_image, scopes, held_units;
};

static void gathering_free(struct gathering *gathering) {
    map_free(&gathering->by_image);
    map_free(&gathering->scopes);
    map_free(&gathering->held_units);
}

static llscope_error *add_input(struct gathering *gathering, struct code_input facts,
                                const index_array *units) {
    struct program_code *code = gathering->code;
    TRY(array_reserve(&code->inputs, sizeof *code->inputs.items, code->inputs.count + 1UL));
    struct code_input *input = malloc(sizeof *input);
    if (!input)
        return error_no_memory();
    *input = facts;
    input->procedures.decoders = &code->decoders;
    code->inputs.items[code->inputs.count++] = input;
    FOR_EACH (number, *units) {
        TRY(PUSH(input->units, *number));
        if (input->role != INPUT_OF_UNIT)
            TRY(map_put(&gathering->held_units, *number, true));
    }
    return NULL;
}

static llscope_error *add_jit_input(struct gathering *gathering, const void *unit_or_image,
                                    struct code_input facts, const index_array *units) {
    struct program_code *code = gathering->code;
    TRY(array_reserve(&code->inputs, sizeof *code->inputs.items, code->inputs.count + 1UL));
    struct code_input *walked =
        gathering->recording->ahead ? ahead_take(gathering->recording->ahead, unit_or_image) : NULL;
    if (!walked)
        return add_input(gathering, facts, units);
    walked->procedures.decoders = &code->decoders;
    code->inputs.items[code->inputs.count++] = walked;
    return NULL;
}

static llscope_error *add_process(struct gathering *gathering, const struct process *process,
                                  struct link_scope *scope) {
    if (process->parent)
        TRY(add_process(gathering, process_parent(&gathering->recording->processes, process),
                        scope));
    FOR_EACH (mapping, process->mappings) {
        const struct image *image = mapping->image;
        if (image->own && !image->units.count)
            continue;
        if (!map_get(&gathering->by_image, KEY(image))) {
            TRY(add_input(gathering, (struct code_input){INPUT_LINKED, image->path, .image = image},
                          &image->units));
            TRY(map_put(&gathering->by_image, KEY(image), KEY(LAST(gathering->code->inputs))));
        }
        struct code_input *input = map_get_pointer(&gathering->by_image, KEY(image));
        TRY(PUSH(scope->linked, input));
        FOR_EACH (number, input->units)
            if (!map_get(&scope->hosts, *number))
                TRY(map_put(&scope->hosts, *number, KEY(input)));
    }
    return NULL;
}

static void scope_free(struct link_scope *scope) {
    array_free(&scope->objects);
    array_free(&scope->linked);
    map_free(&scope->hosts);
    map_free(&scope->renames);
    map_free(&scope->guesses);
    map_free(&scope->definitions);
    map_free(&scope->rivals);
    map_free(&scope->ambiguous);
}

static llscope_error *add_recorded_scopes(struct gathering *gathering) {
    struct program_code *code = gathering->code;
    FOR_EACH (process, gathering->recording->processes.list) {
        if (!process->mappings.count)
            continue;
        TRY(PUSH(code->scopes, {0}));
        struct link_scope *scope = &LAST(code->scopes);
        TRY(add_process(gathering, process, scope));
        uint64_t key =
            XXH3_64bits((const void *)scope->linked.items, scope->linked.count * sizeof(void *)) |
            1;
        if (scope->hosts.count && !map_get(&gathering->scopes, key))
            TRY(map_put(&gathering->scopes, key, true));
        else
            scope_free(&code->scopes.items[--code->scopes.count]);
    }
    return NULL;
}

static llscope_error *add_given(struct gathering *gathering, struct link_scope *scope) {
    const struct recording *recording = gathering->recording;
    if (!recording->of_builds && recording->processes.list.count)
        TRY(add_process(gathering, recording->processes.list.items, scope));
    FOR_EACH (file, recording->given) {
        struct code_input *linked =
            file->image ? map_get_pointer(&gathering->by_image, KEY(file->image)) : NULL;
        if (linked) {
            linked->given = true;
            linked->name = text_string(&file->name);
            continue;
        }
        TRY(add_input(gathering,
                      (struct code_input){file->is_member ? INPUT_MEMBER : INPUT_OBJECT,
                                          file->name.bytes,
                                          {file->bytes.bytes, file->bytes.length},
                                          .given = true},
                      &file->units));
        TRY(PUSH(scope->objects, LAST(gathering->code->inputs)));
    }
    return NULL;
}

// A JIT's objects without units are bound to those of their own process.
static llscope_error *add_jit_objects(struct gathering *gathering) {
    struct program_code *code = gathering->code;
    const struct images *images = &gathering->recording->images;
    uint32_t processes = 0;
    FOR_EACH (process, gathering->recording->processes.list)
        processes += process->has_jit;
    SCOPED_MAP struct map scopes = {0};
    FOR_EACH (image, images->list) {
        if ((*image)->path || (*image)->unit)
            continue;
        uint64_t *scope = map_slot(&scopes, (*image)->process + 1UL);
        if (!scope)
            return error_no_memory();
        if (!*scope && processes > 1) {
            *scope = code->scopes.count;
            TRY(PUSH(code->scopes, {0}));
        }
        TRY(add_jit_input(gathering, *image, input_of_jit_object(*image), &(index_array){0}));
        TRY(PUSH(code->scopes.items[*scope].objects, LAST(code->inputs)));
    }
    return NULL;
}

llscope_error *code_gather(struct program_code *code, const struct recording *recording) {
    SCOPED(gathering_free) struct gathering gathering = {code, recording};
    TRY(PUSH(code->scopes, {0}));
    TRY(add_given(&gathering, code->scopes.items));
    if (recording->of_builds)
        TRY(add_recorded_scopes(&gathering));
    TRY(add_jit_objects(&gathering));
    TRY(EXTEND(code->by_unit, recording->units.count));
    for (uint32_t number = 1; number < recording->units.count; number++) {
        const struct unit *unit = recording->units.items[number];
        bool is_held = map_get(&gathering.held_units, number);
        if (!unit || (is_held && unit->code.count < 2))
            continue;
        TRY(add_jit_input(&gathering, unit, (struct code_input){INPUT_OF_UNIT, .given = true},
                          &(index_array){&number, 1}));
        code->by_unit.items[number] = LAST(code->inputs);
        if (!is_held)
            TRY(PUSH(code->scopes.items[0].objects, LAST(code->inputs)));
    }
    text_append(&code->missing_libraries, text_string(&recording->missing_libraries),
                recording->missing_libraries.length);
    return text_check(&code->missing_libraries);
}

// The mappings of a process, and of those that it was forked from.
static uint64_t outline_process(const struct processes *processes, uint32_t number) {
    uint64_t digest = 0;
    bool has_units = false;
    FOR_LINEAGE (process, processes, number) {
        FOR_EACH (mapping, process->mappings) {
            digest = XXH3_64bits_withSeed((const void *)&mapping->image, sizeof(void *), digest);
            has_units |= mapping->image->units.count > 0;
        }
    }
    return has_units ? digest | 1 : 0;
}

// Without the memory to leave out repeats, it only changes more often.
uint64_t code_outline(const struct recording *recording) {
    const struct processes *processes = &recording->processes;
    SCOPED_MAP struct map seen = {0};
    uint64_t outline = 0;
    for (uint32_t number = 0; recording->of_builds && number < processes->list.count; number++) {
        uint64_t digest =
            processes->list.items[number].mappings.count ? outline_process(processes, number) : 0;
        if (!digest || map_get(&seen, digest))
            continue;
        llscope_error_destroy(map_put(&seen, digest, true));
        outline = XXH3_64bits_withSeed(&digest, sizeof digest, outline);
    }
    return outline;
}

llscope_error *code_open(struct program_code *code, struct code_input *input) {
    if (input->opened)
        return NULL;
    input->opened = true;
    struct code_file **file = &input->procedures.file;
    if (input->role == INPUT_OF_UNIT) {
        const struct unit *unit = code->units[input->units.items[0]];
        input->name = unit_name(unit, unit->header.name);
        TRY(unit_open_code(unit, file));
    } else {
        bridge_object *object =
            input->image ? image_open_object(input->image) : bridge_object_from_bytes(input->bytes);
        TRY(object ? error_about(input->name, code_file_open(object, input->name, file)) : NULL);
    }
    if (!*file)
        return NULL;
    input->procedures.notes_variables = input->role == INPUT_LINKED && input->units.count;
    for (uint32_t at = 0; input->role == INPUT_LINKED && at < (*file)->imports.count; at++)
        if ((*file)->imports.items[at].kind == IMPORT_SYMBOL)
            TRY(map_put(&input->imports, code_name_key((*file)->imports.items[at].name), at + 1UL));
    TRY(input->given ? firmware_watch_calls(&input->procedures) : NULL);
    return input_find_bodies(code, input);
}

bool input_is_program(const struct code_input *input) {
    const struct code_file *file = input->procedures.file;
    if (input->role != INPUT_LINKED || !file)
        return false;
    // glibc's own library has an interpreter too.
    return file->fixed || (file->entry && !dynamic_next_string(file, DT_SONAME, &(uint32_t){0}));
}

void input_destroy(struct code_input *input) {
    if (!input)
        return;
    procedures_free(&input->procedures);
    code_file_destroy(input->procedures.file);
    array_free(&input->units);
    array_free(&input->bodies);
    map_free(&input->imports);
    free(input);
}

void code_free(struct program_code *code) {
    FOR_EACH (input, code->inputs)
        input_destroy(*input);
    FOR_EACH (scope, code->scopes)
        scope_free(scope);
    array_free(&code->inputs);
    array_free(&code->by_unit);
    array_free(&code->scopes);
    text_free(&code->missing_libraries);
    decoders_free(&code->decoders);
}
