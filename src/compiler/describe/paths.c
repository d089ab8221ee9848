#include "compiler/describe/paths.h"

#include "base/file.h"

#include <llvm-c/DebugInfo.h>

#include <limits.h>
#include <unistd.h>

struct spelled_file {
    struct text folder, name;
};

static void spelled_file_free(struct spelled_file *file) {
    text_free(&file->folder);
    text_free(&file->name);
}

static struct spelled_file spell(struct unit *unit, LLVMMetadataRef file) {
    struct spelled_file spelled = {0};
    unsigned length = 0;
    const char *bytes = LLVMDIFileGetDirectory(file, &length);
    text_append(&spelled.folder, bytes, length);
    bytes = LLVMDIFileGetFilename(file, &length);
    text_append(&spelled.name, bytes, length);
    unit->failed |= spelled.folder.failed || spelled.name.failed;
    return spelled;
}

static name_id intern_as(struct unit *unit, void (*append)(struct text *, const char *),
                         const char *folder, const char *name) {
    SCOPED_TEXT struct text joined = {0};
    SCOPED_TEXT struct text path = {0};
    text_printf(&joined, "%s%s%s", *name != '/' ? folder : "", *name != '/' && *folder ? "/" : "",
                name);
    append(&path, text_string(&joined));
    unit->failed |= joined.failed || path.failed;
    return names_intern(&unit->names, text_string(&path));
}

static bool exists(const struct text *path) {
    return path->length && access(path->bytes, F_OK) == 0;
}

// Tries each way to undo the options' changes, and leaves in `path` the first that finds a file.
static bool find_real(const struct unit *unit, const struct origin *origin, const char *given,
                      struct text *path) {
    text_add(path, given);
    if (*given == '/' && exists(path))
        return true;
    text_clear(path);
    const char *source = unit_name(unit, unit->header.name);
    if (path_append_moved(path, given, unit_name(unit, origin->source), source) && exists(path))
        return true;
    text_clear(path);
    char folder[PATH_MAX];
    return getcwd(folder, sizeof folder) &&
           path_append_moved(path, given, unit_name(unit, origin->home), folder) && exists(path);
}

// `given` is relative to `home` if `is_local`, and otherwise it may have lost its start.
static name_id resolve(struct unit *unit, const struct origin *origin, const char *home,
                       const char *given, bool is_local) {
    if (!origin->is_here)
        return intern_as(unit, path_append_absolute, home, given);
    SCOPED_TEXT struct text found = {0};
    bool is_found =
        !(is_local && access(given, F_OK) == 0) && find_real(unit, origin, given, &found);
    unit->failed |= found.failed;
    return intern_as(unit, path_append_absolute, "", is_found ? text_string(&found) : given);
}

uint32_t paths_add(struct unit *unit, const struct origin *origin, LLVMMetadataRef file,
                   const char *home) {
    SCOPED(spelled_file_free) struct spelled_file spelled = spell(unit, file);
    const char *name = text_string(&spelled.name);
    if (!*name)
        return 0;
    // A path that is relative to the folder of the compile stays as the user wrote it.
    bool is_local = *name != '/' && equal(text_string(&spelled.folder), home);
    SCOPED_TEXT struct text given = {0};
    if (*name != '/' && !is_local && spelled.folder.length)
        text_printf(&given, "%s/", spelled.folder.bytes);
    text_add(&given, name);
    unit->failed |= given.failed;
    struct unit_file added = {
        .recorded = intern_as(unit, path_append_tidy, home, text_string(&given)),
        .spelling = intern_as(unit, path_append_tidy, "", text_string(&given)),
        .path = resolve(unit, origin, home, text_string(&given), is_local),
    };
    // clang makes an absolute path relative if it lies in the folder of the compile.
    const struct unit_file *own = unit_own_file(unit);
    if (own && own->spelling == added.recorded && own->spelling == unit->header.name)
        added.spelling = own->spelling;
    return unit_add_file(unit, added);
}

static LLVMMetadataRef compile_unit_file(LLVMModuleRef module, struct unit *unit) {
    unsigned count = LLVMGetNamedMetadataNumOperands(module, "llvm.dbg.cu");
    SCOPED_ARRAY ARRAY(LLVMValueRef) units = {0};
    llscope_error *error = EXTEND(units, count);
    unit->failed |= !!error;
    if (error || !count)
        return NULL;
    LLVMGetNamedMetadataOperands(module, "llvm.dbg.cu", units.items);
    return LLVMDIScopeGetFile(LLVMValueAsMetadata(units.items[0]));
}

// A linker, or a tool that was given IR, has a module whose source was compiled elsewhere.
static bool is_compiled_here(struct unit *unit, LLVMModuleRef module) {
    size_t length = 0;
    name_id source = intern_as(unit, path_append_tidy, "", LLVMGetSourceFileName(module, &length));
    if (source != unit->header.name || !(unit->header.flags & UNIT_BUILT))
        return source == unit->header.name && (unit->header.flags & UNIT_FROM_FILE);
    return source ==
           intern_as(unit, path_append_tidy, "", LLVMGetModuleIdentifier(module, &length));
}

struct origin paths_start(struct unit *unit, LLVMModuleRef module) {
    LLVMMetadataRef file = compile_unit_file(module, unit);
    SCOPED(spelled_file_free) struct spelled_file spelled = {0};
    if (file)
        spelled = spell(unit, file);
    const char *home = text_string(&spelled.folder);
    const char *source = text_string(&spelled.name);
    struct origin origin = {is_compiled_here(unit, module), names_intern(&unit->names, home),
                            names_intern(&unit->names, source)};
    struct unit_file own = {.spelling = unit->header.name, .is_own = true};
    const char *name = unit_name(unit, unit->header.name);
    if (origin.is_here || (unit->header.flags & UNIT_FROM_FILE)) {
        own.path = intern_as(unit, path_append_absolute, "", name);
        if (origin.is_here && file && *source != '/')
            own.spelling = intern_as(unit, path_append_tidy, "", source);
    } else if ((unit->header.flags & UNIT_BUILT) && file &&
               equal(path_last_part(source), path_last_part(name))) {
        own.path = intern_as(unit, path_append_absolute, home, source);
    }
    if (own.path)
        unit_add_file(unit, own);
    return origin;
}
