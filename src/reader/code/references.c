// Which of the units' symbols the code without IR can name.
#include "reader/code/code.h"

#include <elf.h>

// Beyond this much prebuilt code in one file, all its symbols are taken to be named.
enum { MOST_SEARCHED_BYTES = 2 << 20 };

struct search {
    struct program_code *code;
    struct code_input *host;
    struct outside_references *found;
    struct names variables; // of the host's units
    address_list entries;   // of the prebuilt code
    bool has_prebuilt_code, complete;
};

static void search_free(struct search *search) {
    names_free(&search->variables);
    array_free(&search->entries);
}

static void note_address(struct search *search, uint64_t address) {
    const struct code_file *file = search->host->procedures.file;
    const struct code_import *import = code_import_at(file, address);
    const struct code_symbol *symbol = code_symbol_around(file, without_mode(file, address));
    if (import)
        names_intern(&search->found->names, import->name);
    if (!symbol || (symbol->kind != SYMBOL_VARIABLE && symbol->address != address))
        return;
    // Any of its aliases may be the name that a unit knows.
    for (const struct code_symbol *alias = symbol;
         alias <= &LAST(file->symbols) && alias->address == symbol->address; alias++)
        names_intern(&search->found->names, alias->name);
}

// Assembly may give its code no function's symbol.
static bool is_bare_code(const struct code_file *file, uint64_t code_address) {
    return code_is_instruction(file, code_address) &&
           !code_symbol_around(file, without_mode(file, code_address));
}

static llscope_error *search_code(struct search *search) {
    struct code_input *host = search->host;
    const struct code_file *file = host->procedures.file;
    TRY(code_list_functions(host->procedures.file, &search->entries));
    FOR_EACH (symbol, file->symbols)
        if (symbol->kind == SYMBOL_LABEL && !symbol->local && is_bare_code(file, symbol->address))
            TRY(PUSH(search->entries, symbol->address));
    uint64_t bytes = 0;
    FOR_EACH (entry, search->entries) {
        struct address_range range = code_extent_at(file, without_mode(file, *entry));
        bytes += input_body_at(host, *entry) ? 0 : range.end - range.start;
    }
    search->complete = bytes <= MOST_SEARCHED_BYTES;
    FOR_EACH (entry, search->entries) {
        const struct procedure *procedure = NULL;
        if (!search->complete || input_body_at(host, *entry) || !(*entry + 1))
            continue;
        TRY(procedure_at(&host->procedures, *entry, &procedure));
        // Past such a gap lies code that was not seen.
        FOR_EACH (gap, procedure->gaps)
            search->complete &=
                procedure->is_part ||
                (gap->cause != CODE_UNDECODABLE && gap->cause != CODE_BRANCH &&
                 gap->cause != CODE_TOO_INTRICATE && gap->cause != CODE_LANDING_PADS);
        FOR_EACH (call, procedure->calls)
            if (call->resolved)
                note_address(search, call->target);
        FOR_EACH (address, procedure->mentioned)
            note_address(search, *address);
        FOR_EACH (variable, procedure->variables)
            note_address(search, (*variable)->address);
    }
    return NULL;
}

// The IR tells what a unit's own variables hold, and a function's constants were seen in its code.
// Where all the code has IR, what has no symbol in the usual sections is the units' own too.
static llscope_error *search_data(struct search *search, const struct code_section *section) {
    const struct code_file *file = search->host->procedures.file;
    unsigned step = file->word_bytes;
    bool has_strangers =
        search->has_prebuilt_code || !is_one_of(section->name, ".text .rodata .data .data.rel.ro");
    uint64_t end = section->address + section->bytes.length;
    for (uint64_t address = (section->address + step - 1) / step * step; address < end;) {
        const struct code_symbol *around = code_symbol_around(file, address);
        struct code_word word;
        if (around &&
            (around->kind != SYMBOL_VARIABLE || names_find(&search->variables, around->name))) {
            address +=
                (MIN_OF(without_code_mode(file, around) + around->size - address, end - address) +
                 step - 1) /
                step * step;
            continue;
        }
        if ((around || has_strangers) && code_read_section(file, section, address, step, &word) &&
            (word.placed || file->fixed)) {
            note_address(search, word.value);
            if (word.value && is_bare_code(file, word.value))
                TRY(PUSH(search->entries, word.value));
        }
        address += step;
    }
    return NULL;
}

static bool holds_data(const struct code_section *section) {
    return section->type == SHT_PROGBITS && !starts_with(section->name, ".eh_frame") &&
           !starts_with(section->name, ".got");
}

static llscope_error *search_host(struct program_code *code, struct code_input *host,
                                  struct outside_references *found) {
    SCOPED(search_free) struct search search = {code, host, found};
    const struct code_file *file = host->procedures.file;
    FOR_EACH (number, host->units) {
        const struct unit *unit = code->units[*number];
        search.has_prebuilt_code |= !(unit->header.flags & UNIT_FROM_FILE);
        FOR_ROWS (variable, unit->variables)
            if (variable->defined)
                names_intern(&search.variables, unit_name(unit, variable->symbol));
    }
    for (uint32_t at = 0; file && at < file->symbols.count; at++)
        if (file->symbols.items[at].exported &&
            (search.has_prebuilt_code || file->symbols.items[at].kind == SYMBOL_VARIABLE))
            names_intern(&found->names, file->symbols.items[at].name);
    bool can_search = file && file->set && file->has_symbol_table;
    for (uint32_t at = 0; can_search && at < file->loaded.count; at++)
        if (holds_data(&file->sections.items[file->loaded.items[at]]))
            TRY(search_data(&search, &file->sections.items[file->loaded.items[at]]));
    if (can_search && search.has_prebuilt_code) {
        note_address(&search, file->entry);
        TRY(search_code(&search));
    }
    FOR_EACH (number, host->units)
        if (!search.complete || !map_get(&found->searched, *number))
            TRY(map_put(&found->searched, *number,
                        search.complete ? SEARCHED_WHOLLY : SEARCHED_IN_PART));
    return text_check(&search.variables.text);
}

static void note_imports(const struct code_input *input, struct outside_references *found) {
    const struct code_file *file = input->procedures.file;
    for (uint32_t at = 0; file && !input->units.count && at < file->imports.count; at++)
        names_intern(&found->names, file->imports.items[at].name);
}

static bool has_indirect_calls(const struct program_code *code) {
    for (uint32_t number = 0; number < code->unit_count; number++)
        for (uint32_t row = 1; code->units[number] && row < code->units[number]->sites.count; row++)
            if (code->units[number]->sites.items[row].kind == SITE_INDIRECT_CALL)
                return true;
    return false;
}

bool code_has_strangers(const struct program_code *code) {
    FOR_EACH (input, code->inputs)
        FOR_EACH (number, (*input)->units)
            if ((*input)->role == INPUT_LINKED &&
                !(code->units[*number]->header.flags & UNIT_FROM_FILE))
                return true;
    return false;
}

llscope_error *code_find_references(struct program_code *code, struct outside_references *found) {
    if (!has_indirect_calls(code))
        return NULL;
    FOR_EACH (input, code->inputs) {
        if (!(*input)->given && !(*input)->units.count)
            continue;
        TRY(code_open(code, *input));
        if ((*input)->role == INPUT_LINKED && (*input)->units.count)
            TRY(search_host(code, *input, found));
        else
            note_imports(*input, found);
    }
    return text_check(&found->names.text);
}
