#include "machine/firmware.h"

#include <elf.h>

struct processor_facts firmware_processor(const struct code_file *file) {
    const struct exception_model *model = file->set ? file->set->exceptions : NULL;
    struct processor_facts facts = {0};
    if (model && (!model->describe || model->describe(file, &facts)))
        facts.family = model->family;
    return facts;
}

bool firmware_is_image(const struct code_file *file) {
    return file->set && !file->relocatable && file->fixed && !code_section_named(file, ".interp") &&
           !code_section_named(file, ".note.ABI-tag");
}

llscope_error *firmware_watch_calls(struct procedures_of_file *procedures) {
    if (firmware_is_image(procedures->file))
        FOR_MAP (function, &procedures->file->functions)
            TRY(procedures_watch(procedures, function->key - 1));
    return NULL;
}

void firmware_free(struct firmware *firmware) {
    array_free(&firmware->entries);
}

bool firmware_word(const struct code_file *file, uint64_t address, uint64_t *value) {
    const struct code_section *section = code_section_at(file, address);
    struct code_word word = {0};
    bool known = section && code_read_section(file, section, address, file->word_bytes, &word);
    *value = word.value;
    return known;
}

static llscope_error *add_array(const struct code_file *file, struct firmware *firmware,
                                const char *kind, struct address_range range) {
    for (uint64_t at = range.start; at < range.end; at += file->word_bytes) {
        uint64_t value = 0;
        bool known = firmware_word(file, at, &value);
        TRY(PUSH(firmware->entries, {kind, (uint32_t)((at - range.start) / file->word_bytes), value,
                                     known && code_is_instruction(file, value)}));
        if (!known)
            break;
    }
    return NULL;
}

// A linker script may put these arrays in a section of another type, so the symbols come first.
static llscope_error *read_arrays(const struct code_file *file, struct firmware *firmware) {
    static const struct {
        const char *kind, *start, *end;
        uint32_t type;
    } arrays[] = {
        {"init", "__preinit_array_start", "__preinit_array_end", SHT_PREINIT_ARRAY},
        {"init", "__init_array_start", "__init_array_end", SHT_INIT_ARRAY},
        {"init", "__bothinit_array_start", "__bothinit_array_end"},
        {"fini", "__fini_array_start", "__fini_array_end", SHT_FINI_ARRAY},
    };
    for (size_t i = 0; i < LENGTH(arrays); i++) {
        const struct code_symbol *start = code_next_named(file, arrays[i].start, NULL);
        const struct code_symbol *end = code_next_named(file, arrays[i].end, NULL);
        if (start && end) {
            TRY(add_array(file, firmware, arrays[i].kind,
                          (struct address_range){without_mode(file, start->address),
                                                 without_mode(file, end->address)}));
            continue;
        }
        FOR_EACH (section, file->sections)
            if (arrays[i].type && section->type == arrays[i].type)
                TRY(add_array(
                    file, firmware, arrays[i].kind,
                    (struct address_range){section->address, section->address + section->size}));
    }
    return NULL;
}

// One of picolibc's streams starts with an empty buffer of `unget_bytes` and a byte of flags. Its
// functions to put, get and flush follow, and in larger streams those of the device.
static llscope_error *read_stream(const struct code_file *file, struct firmware *firmware,
                                  const struct code_symbol *variable, unsigned unget_bytes,
                                  bool *is_stream) {
    static const char *const kinds[] = {"put", "get", "flush", "device"};
    enum { READS_OR_WRITES = 3, OWN_FUNCTIONS = 3, MOST_WORDS = 24 };
    const uint64_t word_bytes = file->word_bytes;
    const uint64_t first = (unget_bytes + word_bytes) / word_bytes * word_bytes;
    const struct code_section *section = code_section_at(file, variable->address);
    struct code_word unget, flags;
    if (variable->size < first + OWN_FUNCTIONS * word_bytes ||
        variable->size > MOST_WORDS * word_bytes || !section ||
        !code_read_section(file, section, variable->address, unget_bytes, &unget) ||
        !code_read_section(file, section, variable->address + unget_bytes, 1, &flags) ||
        unget.value || !(flags.value & READS_OR_WRITES))
        return NULL;
    uint32_t before = firmware->entries.count;
    for (uint32_t slot = 0; first + (slot + 1) * word_bytes <= variable->size; slot++) {
        uint64_t value = 0;
        firmware_word(file, variable->address + first + slot * word_bytes, &value);
        const struct code_symbol *function = value ? code_function_at(file, value) : NULL;
        if (slot < OWN_FUNCTIONS && value && !function) {
            firmware->entries.count = before;
            return NULL;
        }
        if (function && (slot < OWN_FUNCTIONS || !starts_with(function->name, "__bufio_")))
            TRY(PUSH(firmware->entries, {kinds[MIN_OF(slot, OWN_FUNCTIONS)], slot, value, true}));
    }
    *is_stream |= firmware->entries.count > before;
    return NULL;
}

static llscope_error *read_streams(const struct code_file *file, struct firmware *firmware) {
    SCOPED_MAP struct map streams = {0};
    FOR_EACH (symbol, file->symbols) {
        bool is_stream = false;
        for (unsigned unget_bytes = 2; symbol->kind == SYMBOL_VARIABLE && unget_bytes <= 4;
             unget_bytes += 2)
            TRY(read_stream(file, firmware, symbol, unget_bytes, &is_stream));
        if (is_stream)
            TRY(map_put(&streams, symbol->address + 1, true));
    }
    // A standard stream that is set up only at run time may have any functions.
    static const char *const standard[][2] = {
        {"stdin", "get"}, {"stdout", "put"}, {"stdout", "flush"}, {"stderr", "put"}};
    for (size_t i = 0; i < LENGTH(standard); i++) {
        const struct code_symbol *pointer = code_next_named(file, standard[i][0], NULL);
        uint64_t stream = 0;
        if (pointer &&
            !(firmware_word(file, pointer->address, &stream) && map_get(&streams, stream + 1)))
            TRY(PUSH(firmware->entries, {standard[i][1]}));
    }
    return NULL;
}

// Nothing says how large the main stack is, but its name or a label at its end may.
static uint64_t main_stack_bytes(const struct code_file *file, uint64_t top) {
    FOR_EACH (symbol, file->symbols) {
        if (symbol->address < top && is_one_of(symbol->name, "__StackLimit _sstack"))
            return top - symbol->address;
        if (symbol->kind == SYMBOL_VARIABLE && symbol->address + symbol->size == top &&
            strcasestr(symbol->name, "stack"))
            return symbol->size;
    }
    FOR_EACH (section, file->sections)
        if (section->address + section->size == top && strcasestr(section->name, "stack"))
            return section->size;
    return 0;
}

llscope_error *firmware_read(const struct code_file *file, struct firmware *firmware) {
    const struct exception_model *model = file->set->exceptions;
    if (model && model->read_vectors)
        TRY(model->read_vectors(file, firmware));
    if (!firmware->has_vector_table && code_is_instruction(file, file->entry))
        TRY(PUSH(firmware->entries, {"entry", 0, file->entry, true}));
    if (firmware->initial_stack)
        firmware->stack_bytes = main_stack_bytes(file, firmware->initial_stack);
    TRY(read_arrays(file, firmware));
    return read_streams(file, firmware);
}
