// The public handle on one file's symbols and debug info.
#include "llscope/symbolize.h"

#include "base/file.h"
#include "binary/symbolize/symbols.h"
#include "binary/symbolize/variables.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct llscope_binary {
    bridge_object *object;
    struct bridge_object_facts facts;
    section_list sections;
    // A relocatable object's sections all start at 0, so each has a table. A linked file has one.
    ARRAY(struct file_symbols) symbols;
    struct debug_info info;
    struct globals globals;
    struct map demangled; // from a name's address
    bool keep_mangled, has_globals;
};

static llscope_error *why_unreadable(const char *path) {
    SCOPED_DESCRIPTOR int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return error_from_errno("cannot open");
    if (!S_ISREG(status.st_mode))
        return error_new(LLSCOPE_ERROR_INPUT, "not a regular file");
    char magic[SELFMAG];
    if (read(descriptor, magic, SELFMAG) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return error_new(LLSCOPE_ERROR_INPUT, "not an ELF file");
    return error_new(LLSCOPE_ERROR_INPUT, "the ELF file is cut short or damaged");
}

static llscope_error *load(llscope_binary *binary, const char *path,
                           const llscope_binary_options *options) {
    binary->keep_mangled = options->keep_mangled;
    binary->object = object_open(path);
    if (!binary->object)
        return why_unreadable(path);
    binary->facts = bridge_object_describe(binary->object);
    TRY(sections_read(binary->object, &binary->sections));
    TRY(EXTEND(binary->symbols, binary->facts.relocatable ? binary->sections.count : 1));
    return debug_info_open(&binary->info, binary->object, path,
                           (struct debug_search){options->debug_folders, options->dwp});
}

llscope_error *llscope_binary_open(const char *path, const llscope_binary_options *options,
                                   llscope_binary **binary) {
    REQUIRE(path && binary);
    llscope_binary_options own;
    TRY(options_read(options, &own, sizeof own));
    llscope_binary *opened = calloc(1, sizeof *opened);
    llscope_error *error = opened ? load(opened, path, &own) : error_no_memory();
    if (error)
        llscope_binary_close(opened);
    else
        *binary = opened;
    return error_about(path, error);
}

void llscope_binary_close(llscope_binary *binary) {
    if (!binary)
        return;
    FOR_MAP (name, &binary->demangled)
        free((void *)(uintptr_t)name->value);
    map_free(&binary->demangled);
    FOR_EACH (symbols, binary->symbols)
        symbols_free(symbols);
    array_free(&binary->symbols);
    globals_free(&binary->globals);
    debug_info_close(&binary->info);
    array_free(&binary->sections);
    bridge_object_destroy(binary->object);
    free(binary);
}

uint32_t llscope_binary_pointer_bytes(const llscope_binary *binary) {
    return binary ? binary->facts.pointer_bytes : 0;
}

static llscope_error *check(const llscope_binary *binary) {
    return binary->info.failed ? error_no_memory() : NULL;
}

// In a relocatable object, an address is in the first section of code that is long enough.
static struct bridge_address in_file_of(const llscope_binary *binary, uint64_t address) {
    const struct bridge_section_header *section =
        binary->facts.relocatable ? sections_at(&binary->sections, address, SHF_EXECINSTR) : NULL;
    return (struct bridge_address){section ? section->index : BRIDGE_ANY_SECTION, address};
}

static const struct file_symbol *symbol_at(llscope_binary *binary, struct bridge_address in_file) {
    bool linked = !binary->facts.relocatable;
    if (!linked && in_file.section >= binary->symbols.count)
        return NULL;
    struct file_symbols *symbols = &binary->symbols.items[linked ? 0 : in_file.section];
    if (!symbols->read)
        binary->info.failed |= !!symbols_read(binary->object, in_file.section, symbols);
    return symbols_find(symbols, in_file.value);
}

static const char *demangled(llscope_binary *binary, const char *name) {
    if (!name || name[0] != '_' || binary->keep_mangled)
        return name;
    uint64_t *slot = map_slot(&binary->demangled, KEY(name));
    if (slot && !*slot)
        *slot = KEY(bridge_demangle(name));
    binary->info.failed |= !slot || !*slot;
    return slot && *slot ? (const char *)(uintptr_t)*slot : name;
}

struct listing {
    llscope_binary *binary;
    struct bridge_address in_file;
    llscope_binary_frame_callback callback;
    void *user;
    bool any;
};

// What lies behind each frame that a callback is given.
struct listed_frame {
    llscope_binary_frame frame;
    struct debug_info *info;
    struct bridge_die die;
};

llscope_error *llscope_binary_frame_start(const llscope_binary_frame *frame,
                                          llscope_function_start *start) {
    REQUIRE(frame && start && start->size >= sizeof *start);
    const struct listed_frame *listed = (const struct listed_frame *)frame;
    *start = (llscope_function_start){start->size};
    struct source_file file = debug_info_declaration(listed->info, listed->die, &start->line);
    start->file = file.absolute;
    start->relative_file = file.relative;
    start->has_address = bridge_die_address(listed->die, DW_AT_low_pc, &start->address);
    return NULL;
}

static bool take_frame(void *user, const struct debug_frame *frame) {
    struct listing *listing = user;
    listing->any = true;
    const struct file_symbol *symbol = frame->inlined || frame->names.linkage
                                           ? NULL
                                           : symbol_at(listing->binary, listing->in_file);
    const char *name = entry_best_name(
        frame->names, symbol_covers(symbol, listing->in_file.value) ? symbol->name : NULL);
    llscope_binary_frame found = {
        .size = sizeof found,
        .function = demangled(listing->binary, name),
        .linkage_name = frame->names.linkage,
        .short_name = frame->names.plain,
        .file = frame->file.absolute,
        .relative_file = frame->file.relative,
        .line = frame->line,
        .column = frame->column,
        .discriminator = frame->discriminator,
        .inlined = frame->inlined,
    };
    struct listed_frame listed = {found, &listing->binary->info, frame->die};
    return !listing->callback(listing->user, &listed.frame);
}

llscope_error *llscope_binary_frames(llscope_binary *binary, uint64_t address,
                                     llscope_binary_frame_callback callback, void *user) {
    REQUIRE(binary && callback);
    struct listing listing = {binary, in_file_of(binary, address), callback, user};
    if (!binary->facts.relocatable || listing.in_file.section != BRIDGE_ANY_SECTION)
        debug_info_frames(&binary->info, listing.in_file, take_frame, &listing);
    if (!listing.any)
        take_frame(&listing, &(struct debug_frame){0});
    return check(binary);
}

llscope_error *llscope_binary_symbol(llscope_binary *binary, uint64_t address,
                                     llscope_symbol_info *info) {
    REQUIRE(binary && info && info->size >= sizeof *info);
    const struct file_symbol *symbol = symbol_at(binary, in_file_of(binary, address));
    TRY(check(binary));
    *info = symbol ? (llscope_symbol_info){info->size, symbol->name, symbol->start, symbol->size,
                                           symbol->source}
                   : (llscope_symbol_info){info->size};
    const struct bridge_section_header *section = symbol && !symbol_covers(symbol, address)
                                                      ? sections_at(&binary->sections, address, 0)
                                                      : NULL;
    info->same_section =
        section ? symbol->start >= section->address : symbol_covers(symbol, address);
    return NULL;
}

llscope_error *llscope_binary_global(llscope_binary *binary, uint64_t address,
                                     llscope_symbol_info *info) {
    REQUIRE(binary && info && info->size >= sizeof *info);
    if (binary->facts.relocatable)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "data has no address until it is linked");
    if (!binary->has_globals)
        binary->info.failed |= !!globals_read(&binary->info, binary->facts, &binary->globals);
    binary->has_globals = true;
    uint32_t row = spans_find(&binary->globals.at, address);
    uint32_t line = 0;
    const char *file =
        row ? debug_info_declaration(&binary->info, binary->globals.list.items[row - 1], &line)
                  .absolute
            : NULL;
    TRY(llscope_binary_symbol(binary, address, info));
    if (line) {
        info->file = file;
        info->line = line;
    }
    return NULL;
}

llscope_error *llscope_binary_locals(llscope_binary *binary, uint64_t address,
                                     llscope_binary_local_callback callback, void *user) {
    REQUIRE(binary && callback);
    locals_list(&binary->info, in_file_of(binary, address), callback, user);
    return check(binary);
}
