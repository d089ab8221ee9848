// Modules and their functions.
#include "reader/write/writer.h"

static uint64_t *slot_in(struct writer *writer, struct map *map, uint64_t key) {
    uint64_t *slot = key ? map_slot(map, key) : NULL;
    if (!slot)
        db_fail(writer->db, error_no_memory());
    return slot;
}

const char *writer_demangle(struct writer *writer, const char *symbol) {
    if (symbol[0] != '_' && !has_prefix_in(symbol, "cfunc._ .kernel."))
        return symbol;
    uint64_t *name = slot_in(writer, &writer->demangled, names_intern(&writer->names, symbol));
    if (name && !*name) {
        SCOPED_FREE char *demangled = bridge_demangle(symbol);
        *name = names_intern(&writer->names, demangled);
    }
    return name && *name ? names_get(&writer->names, (name_id)*name) : symbol;
}

static name_id make_key(struct writer *writer, const struct unit *unit, const char *symbol,
                        bool local) {
    SCOPED_TEXT struct text key = {0};
    if (local)
        text_printf(&key, "%s:", writer_module_name(writer, unit));
    text_add(&key, symbol);
    db_fail(writer->db, text_check(&key));
    return names_intern(&writer->names, text_string(&key));
}

// A function that the optimiser deleted has no row, so its linkage is not known. Most are static.
static bool is_local(const struct writer *writer, const struct unit *unit, const char *symbol) {
    name_id name = names_find(&unit->names, symbol);
    uint64_t row = name ? map_get(&unit->function_by_symbol, name + 1UL) : 0;
    if (row)
        return unit->functions.items[row].flags & FUNCTION_LOCAL;
    bool mangled_external =
        starts_with(symbol, "_Z") && !starts_with(symbol, "_ZL") && !strstr(symbol, "_GLOBAL__N");
    return !mangled_external && !program_find(&writer->program, symbol);
}

name_id writer_key(struct writer *writer, const struct unit *unit, const char *symbol) {
    return make_key(writer, unit, symbol, is_local(writer, unit, symbol));
}

static uint64_t row_of(const struct program *program, uint32_t function) {
    const struct program_function *linked = &program->functions.items[function];
    return PAIR_KEY(linked->unit->header.number, linked->row);
}

static const char *shown_symbol(const struct writer *writer, uint32_t function) {
    name_id name = (name_id)map_get(&writer->jit_names.by_row, row_of(&writer->program, function));
    return name ? names_get(&writer->jit_names.symbols, name)
                : program_symbol(&writer->program, function);
}

// A JIT's modules may share their names, and then a number tells the functions apart.
static void append_unique_key(struct writer *writer, uint32_t function, struct text *key) {
    const struct program *program = &writer->program;
    const char *symbol = shown_symbol(writer, function);
    uint32_t flags = program_facts(program, function)->flags;
    uint32_t owner = program_find(program, symbol);
    uint64_t claim = map_get(&writer->jit_names.key_claims, row_of(program, function));
    bool is_qualified = claim ? claim == KEY_QUALIFIED
                        : flags & FUNCTION_AT_ADDRESS
                            ? owner && owner != function
                            : owner != function || (flags & FUNCTION_LOCAL);
    name_id id = make_key(writer, program->functions.items[function].unit, symbol, is_qualified);
    uint64_t *uses = slot_in(writer, &writer->keys, id + 1UL);
    text_add(key, names_get(&writer->names, id));
    if (uses && ++*uses > 1)
        text_printf(key, "~%lu", *uses);
}

static void write_function(struct writer *writer, uint32_t function) {
    const struct unit *unit = writer->program.functions.items[function].unit;
    const struct unit_function *facts = program_facts(&writer->program, function);
    const char *symbol = shown_symbol(writer, function);
    bool replaced = writer->program.functions.items[function].replaced;
    bool defined = (facts->flags & FUNCTION_DEFINED) && !replaced;
    SCOPED_TEXT struct text key = {0};
    append_unique_key(writer, function, &key);
    db_fail(writer->db, text_check(&key));
    // Samples and pointers that lead to the same function find it by its name.
    if ((facts->flags & FUNCTION_AT_ADDRESS) && equal(text_string(&key), symbol))
        db_fail(writer->db,
                map_put(&writer->other_functions, names_intern(&writer->names, symbol), function));
    const char *file = replaced                  ? ""
                       : facts->path || !defined ? writer_file(writer, unit, facts->path)
                                                 : writer_module_name(writer, unit);
    uint32_t lacking = unit->header.flags & UNIT_WITHOUT_PROBES ? ~0U
                       : facts->flags & FUNCTION_SKIPPED        ? ~0U
                       : !(unit->header.flags & UNIT_BUILT)     ? 0U
                                                                : ~unit_probes(unit);
    if (facts->flags & FUNCTION_EXCLUSIVE)
        writer_note(writer, "all",
                    "%s does not record, because a probe between its exclusive load and store "
                    "would make the store fail.",
                    writer_demangle(writer, symbol));
    bool recorded = writer->ran && !(lacking & LLSCOPE_COLLECT_CALLS) &&
                    (writer->recording->collect & LLSCOPE_COLLECT_CALLS) &&
                    program_has_body(&writer->program, function) && facts->signature;
    DB_RUN(writer->db,
           "INSERT INTO functions (id, key, module, symbol, name, file, line, system, recorded,"
           " address, size, lacks_blocks, lacks_accesses, lacks_contexts)"
           " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?, ?, ?)",
           INT(function), TEXT(text_string(&key)), INT_IF(defined, unit->header.number),
           TEXT(symbol), TEXT(writer_demangle(writer, symbol)), TEXT_OR_NULL(file),
           INT_OR_NULL(replaced ? 0 : facts->line), INT(!!(facts->flags & FUNCTION_SYSTEM)),
           INT(recorded), INT(!!(lacking & LLSCOPE_COLLECT_BLOCKS)),
           INT(!!(lacking & LLSCOPE_COLLECT_MEMORY)), INT(!!(lacking & LLSCOPE_COLLECT_CONTEXTS)));
}

uint32_t writer_function_in(struct writer *writer, uint32_t unit_number, const char *symbol) {
    const struct program *program = &writer->program;
    const struct unit *unit =
        unit_number < program->unit_count ? program->units[unit_number] : NULL;
    name_id name = unit ? names_find(&unit->names, symbol) : 0;
    uint32_t row = name ? (uint32_t)map_get(&unit->function_by_symbol, name + 1UL) : 0;
    return row ? program_function_of(program, unit, row) : 0;
}

uint32_t writer_other_function(struct writer *writer, const char *symbol) {
    uint32_t known = program_find(&writer->program, symbol);
    if (known && !program_has_body(&writer->program, known))
        return known;
    uint64_t *id = slot_in(writer, &writer->other_functions, names_intern(&writer->names, symbol));
    if (!id || *id)
        return id ? (uint32_t)*id : 0;
    uint32_t function = ++writer->function_count;
    *id = function;
    DB_RUN(writer->db,
           "INSERT INTO functions (id, key, symbol, name, system, recorded)"
           " VALUES (?, iif(?, ':', '') || ?3, ?3, ?, 0, 0)",
           INT(function), INT(known), TEXT(symbol), TEXT(writer_demangle(writer, symbol)));
    return function;
}

uint32_t writer_prebuilt_function(struct writer *writer, const char *symbol, const char *owner,
                                  bool is_local) {
    SCOPED_TEXT struct text key = {0};
    name_id name = names_intern(&writer->names, symbol);
    bool is_taken =
        map_get(&writer->other_functions, name) || program_find(&writer->program, symbol);
    if ((is_local || is_taken) && !equal(owner, symbol))
        text_printf(&key, "%s:", owner);
    text_add(&key, symbol);
    uint64_t *uses =
        slot_in(writer, &writer->keys, names_intern(&writer->names, text_string(&key)) + 1UL);
    if (uses && ++*uses > 1)
        text_printf(&key, "~%lu", *uses);
    uint32_t function = ++writer->function_count;
    if (!is_local && !is_taken && name)
        db_fail(writer->db, map_put(&writer->other_functions, name, function));
    db_fail(writer->db, text_check(&key));
    DB_RUN(
        writer->db,
        "INSERT INTO functions (id, key, symbol, name, system, recorded) VALUES (?, ?, ?, ?, 0, 0)",
        INT(function), TEXT(text_string(&key)), TEXT(symbol),
        TEXT(writer_demangle(writer, symbol)));
    return function;
}

static uint32_t function_in_image(struct writer *writer, const struct image *image, uint32_t unit,
                                  const char *symbol) {
    return unit ? writer_function_in(writer, unit, symbol)
                : (uint32_t)map_get(&writer->jit_functions, image_function_key(image, symbol));
}

uint32_t writer_function_at(struct writer *writer, uint32_t process, uint64_t address,
                            uint64_t as_of) {
    const struct program *program = &writer->program;
    char room[ADDRESS_NAME_BYTES];
    snprintf(room, sizeof room, "0x%lx", address);
    uint32_t constant = program_find(program, room);
    address = recording_address_in(writer->recording, process, address);
    struct images *images = &writer->recording->images;
    name_id import = address ? (name_id)map_get(&images->imports, address) : 0;
    uint32_t imported = program_find(program, names_get(&images->import_names, import));
    if (imported && !constant && !program_has_body(program, imported))
        return imported;
    images->as_of = as_of;
    struct located found = images_locate_callee(images, &address);
    images->as_of = 0;
    uint32_t function =
        found.symbol && found.symbol->address == address
            ? function_in_image(writer, found.image, located_unit(found), located_name(found))
            : 0;
    if (function)
        return function;
    if (constant && !program_has_body(program, constant))
        return constant;
    // A module was linked to a stub of the host's own, in place of the function.
    if (imported && !found.image)
        return imported;
    return writer_other_function(writer, name_of_address(images, found, address, room));
}

static void write_unit(struct writer *writer, const struct unit *unit) {
    const struct unit_header *header = &unit->header;
    bool timed = writer->recording->collect & LLSCOPE_COLLECT_PASSES;
    // A host, like rustc, may have optimised it unseen.
    bool saw_optimizing = header->optimize_ns || ((header->flags & (UNIT_FROM_FILE | UNIT_BUILT)) &&
                                                  !(header->flags & UNIT_OPTIMIZED_ELSEWHERE));
    DB_RUN(writer->db,
           "INSERT INTO modules (id, name, triple, optimize_ns, codegen_ns, instrumented,"
           " uses_fpu, secure, frontend_ns, has_remarks) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           INT(header->number), TEXT(writer_module_name(writer, unit)),
           TEXT_OR_NULL(unit_name(unit, header->triple)),
           INT_IF(timed && saw_optimizing, header->optimize_ns), INT_IF(timed, header->codegen_ns),
           INT(!!(header->flags & UNIT_FRAMES_INSTRUMENTED)),
           INT(!!(header->flags & UNIT_USES_FPU)), INT(!!(header->flags & UNIT_SECURE)),
           INT_OR_NULL(header->frontend_ns), INT(!!(header->flags & UNIT_HAS_REMARKS)));
    FOR_ROWS (function, unit->functions)
        if (function->alias_of)
            DB_RUN(writer->db, "INSERT INTO aliases (symbol, function) VALUES (?, ?)",
                   TEXT(unit_name(unit, function->symbol)),
                   INT(program_function_of(&writer->program, unit,
                                           ROW_OF(function, unit->functions))));
}

// Whether later code has had one of its addresses.
static bool is_replaced(struct images *images, const struct image *image) {
    images->process = image->process;
    FOR_EACH (symbol, image->symbols)
        if (image->removed && images_find(images, symbol->address) != image)
            return true;
    return false;
}

static void write_image_addresses(struct writer *writer, const struct image *image) {
    bool has_addresses = !is_replaced(&writer->recording->images, image);
    FOR_EACH (symbol, image->symbols) {
        uint32_t function = symbol->code ? function_in_image(writer, image, image->unit,
                                                             names_get(&image->names, symbol->name))
                                         : 0;
        if (function)
            DB_RUN(writer->db,
                   "UPDATE functions SET address = ?, size = ?, jit = 1, removed = ?"
                   " WHERE id = ? AND module IS ?",
                   INT_IF(has_addresses, symbol->address), INT_IF(has_addresses, symbol->size),
                   INT(image->removed != 0), INT(function), INT_OR_NULL(image->unit));
    }
}

void write_code(struct writer *writer) {
    writer->function_count = writer->program.functions.count - 1;
    for (uint32_t function = 1; function <= writer->function_count; function++)
        write_function(writer, function);
    FOR_UNITS (unit, &writer->program)
        write_unit(writer, unit);
}

void write_addresses(struct writer *writer) {
    FOR_EACH (image, writer->recording->images.list)
        if (!(*image)->path)
            write_image_addresses(writer, *image);
}
