#include "compiler/describe/source.h"

#include "base/file.h"
#include "bridge/ir.h"

#include <llvm-c/DebugInfo.h>

void source_map_free(struct source_map *sources) {
    map_free(&sources->locations);
    map_free(&sources->files);
}

struct source_file_facts source_file_in(struct source_map *sources, LLVMMetadataRef file,
                                        struct slice home) {
    struct unit *unit = sources->unit;
    uint32_t row = file ? (uint32_t)map_get(&sources->files, KEY(file)) : 0;
    if (file && !row) {
        SCOPED_TEXT struct text folder = {0};
        text_append(&folder, home.bytes, home.length);
        row = paths_add(unit, &sources->origin, file, text_string(&folder));
        unit->failed |= folder.failed || map_put(&sources->files, KEY(file), row);
    }
    const struct unit_file *found = &unit->files.items[row];
    return (struct source_file_facts){found->path, found->spelling,
                                      path_is_system(unit_name(unit, found->spelling)) ||
                                          path_is_rusts_own(unit_name(unit, found->path))};
}

struct source_file_facts source_file(struct source_map *sources, LLVMMetadataRef scope) {
    return source_file_in(sources, LLVMDIScopeGetFile(scope), bridge_scope_directory(scope));
}

name_id source_global_file(struct source_map *sources, LLVMValueRef global) {
    size_t count = 0;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    LLVMMetadataRef file = NULL;
    for (unsigned i = 0; i < count && !file; i++) {
        LLVMMetadataRef entry = LLVMValueMetadataEntriesGetMetadata(entries, i);
        if (LLVMGetMetadataKind(entry) == LLVMDIGlobalVariableExpressionMetadataKind)
            file = LLVMDIVariableGetFile(LLVMDIGlobalVariableExpressionGetVariable(entry));
    }
    LLVMDisposeValueMetadataEntries(entries);
    const struct unit *unit = sources->unit;
    const char *home = unit_name(unit, sources->origin.home);
    name_id path = source_file_in(sources, file, (struct slice){home, strlen(home)}).path;
    return path ? path : unit_own_file(unit) ? unit_own_file(unit)->path : unit->header.name;
}

uint32_t source_location(struct source_map *sources, LLVMMetadataRef location) {
    uint32_t row = location ? (uint32_t)map_get(&sources->locations, KEY(location)) : 0;
    if (row || !location)
        return row;
    struct unit *unit = sources->unit;
    LLVMMetadataRef scope = LLVMDILocationGetScope(location);
    struct slice function = bridge_scope_function(scope);
    struct source_file_facts file = source_file(sources, scope);
    struct bridge_sample_place sample = bridge_location_sample_place(location);
    struct unit_location place = {
        .function = names_add(&unit->names, function.bytes, function.length),
        .file = file.path,
        .line = LLVMDILocationGetLine(location),
        .column = LLVMDILocationGetColumn(location),
        .inlined_at = source_location(sources, LLVMDILocationGetInlinedAt(location)),
        .system = file.system,
        .function_line = sample.function_line,
        .discriminator = (uint16_t)sample.discriminator,
        .copies = (uint16_t)sample.copies,
    };
    if (place.inlined_at)
        unit->header.flags |= UNIT_CALLS_INLINED;
    row = UNIT_ADD(unit, locations, place);
    unit->failed |= !!map_put(&sources->locations, KEY(location), row);
    return row;
}

name_id source_variable_name(struct unit *unit, LLVMValueRef variable, uint32_t *line) {
    struct slice known = bridge_variable_name(variable, line);
    if (known.length)
        return names_add(&unit->names, known.bytes, known.length);
    // Line tables name no variables, but clang names values after them: "x.addr", "buffer.i".
    const char *name = ir_name(variable);
    size_t stem = strcspn(name, ".");
    if (LLVMIsAGlobalVariable(variable)) {
        // A static local is "function.name", and a literal ".str.1".
        SCOPED_FREE char *function = strndup(name, stem);
        if (function && name[stem] && LLVMGetNamedFunction(LLVMGetGlobalParent(variable), function))
            return names_add(&unit->names, name + stem + 1, strcspn(name + stem + 1, "."));
        bool literal = starts_with(name, ".str") || equal(name, "str") || starts_with(name, "str.");
        return names_intern(&unit->names,
                            literal && LLVMIsGlobalConstant(variable) ? "(string literals)" : name);
    }
    bool keep = !stem || strstr(name, ".tmp");
    return names_add(&unit->names, name, keep ? strlen(name) : stem);
}

uint32_t source_function(struct unit *unit, LLVMValueRef function) {
    uint32_t row = unit_function_named(unit, ir_name(function), strlen(ir_name(function)));
    unit->functions.items[row].flags |= (ir_is_defined(function) ? FUNCTION_DEFINED : 0U) |
                                        (ir_is_local(function) ? FUNCTION_LOCAL : 0U) |
                                        (ir_is_weak(function) ? FUNCTION_WEAK : 0U);
    return row;
}
