#include "describe/source.h"

#include "base/file.h"
#include "bridge/ir.h"

#include <llvm-c/DebugInfo.h>

void source_map_free(struct source_map *sources) {
    map_free(&sources->locations);
    map_free(&sources->files);
}

// Reading it now, and not when the profile is written, keeps edits made during the run out of it.
static void keep_text(struct unit *unit, name_id name, struct bridge_string home) {
    const char *file = unit_name(unit, name);
    SCOPED_TEXT struct text path = {0};
    if (file[0] != '/' && home.length)
        text_printf(&path, "%.*s/", (int)home.length, home.bytes);
    text_add(&path, file);
    SCOPED_TEXT struct text text = {0};
    if (!path_is_system(file) && file_read_source(text_string(&path), &text))
        (void)UNIT_ADD(unit, sources, {name, names_intern(&unit->names, text_string(&text))});
    unit->failed |= path.failed || text.failed;
}

name_id source_file(struct source_map *sources, LLVMMetadataRef scope) {
    LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
    name_id id = file ? (name_id)map_get(&sources->files, KEY(file)) : 0;
    if (id || !file)
        return id;
    unsigned name_length = 0;
    unsigned folder_length = 0;
    const char *name = LLVMDIFileGetFilename(file, &name_length);
    const char *folder = LLVMDIFileGetDirectory(file, &folder_length);
    // A path that is relative to the folder of the compile stays as the user wrote it.
    struct bridge_string home = bridge_scope_directory(scope);
    SCOPED_TEXT struct text path = {0};
    SCOPED_TEXT struct text tidy = {0};
    if (name_length && name[0] != '/' && folder_length &&
        (folder_length != home.length || memcmp(folder, home.bytes, home.length) != 0))
        text_printf(&path, "%.*s/", (int)folder_length, folder);
    text_append(&path, name, name_length);
    path_append_tidy(&tidy, text_string(&path));
    id = names_intern(&sources->unit->names, text_string(&tidy));
    sources->unit->failed |= path.failed || tidy.failed || map_put(&sources->files, KEY(file), id);
    if (sources->keeps_text)
        keep_text(sources->unit, id, home);
    return id;
}

uint32_t source_location(struct source_map *sources, LLVMMetadataRef location) {
    uint32_t row = location ? (uint32_t)map_get(&sources->locations, KEY(location)) : 0;
    if (row || !location)
        return row;
    struct unit *unit = sources->unit;
    LLVMMetadataRef scope = LLVMDILocationGetScope(location);
    struct bridge_string function = bridge_scope_function(scope);
    struct unit_location place = {
        .function = names_add(&unit->names, function.bytes, function.length),
        .file = source_file(sources, scope),
        .line = LLVMDILocationGetLine(location),
        .column = LLVMDILocationGetColumn(location),
        .inlined_at = source_location(sources, LLVMDILocationGetInlinedAt(location)),
    };
    place.system = path_is_system(unit_name(unit, place.file));
    if (place.inlined_at)
        unit->header.flags |= UNIT_CALLS_INLINED;
    row = UNIT_ADD(unit, locations, place);
    unit->failed |= !!map_put(&sources->locations, KEY(location), row);
    return row;
}

name_id source_variable_name(struct unit *unit, LLVMValueRef variable, uint32_t *line) {
    struct bridge_string known = bridge_variable_name(variable, line);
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
