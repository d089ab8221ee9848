// Names objects: the user's line behind an allocation, and the globals of loaded code.
#include "reader/reader.h"

#include "base/file.h"
#include "binary/backtrace/trace.h"

enum { WRAPPER_FRAMES = 10 };

static llscope_error *resolve_site(struct reader *reader, enum object_kind kind, uint64_t site,
                                   uint32_t *object) {
    uint32_t row = 0;
    const struct unit *unit = recording_site(&reader->recording, site, &row);
    struct object_identity identity = {kind};
    if (unit) {
        uint32_t instruction = unit->sites.items[row].instruction;
        uint32_t location =
            unit_user_location(unit, unit->instructions.items[instruction].location);
        const struct unit_location *place = &unit->locations.items[location];
        name_id holder = unit->functions.items[unit_function_of(unit, instruction)].symbol;
        identity.function = unit_name(unit, place->function ? place->function : holder);
        identity.file = unit_name(unit, place->file);
        identity.line = place->line;
        identity.column = place->column;
        identity.site = place->line ? 0 : (uint32_t)site;
    }
    return object_table_find(&reader->decoder.objects, identity, object);
}

static void add_own_frames(struct reader *reader, struct trace *trace, uint64_t return_address) {
    struct images *images = &reader->recording.images;
    const struct image *image = images_find(images, return_address - 1);
    if (image && (!image->path || image->units.count))
        trace_add_address(trace, images, return_address - 1, FRAME_PHYSICAL);
}

// The loader, the unwinder and parts of the C library allocate for themselves, on whichever call
// first needs it. The caller never gets that memory, and could not free it.
#define KEEPERS                                                                                    \
    "IO_file_doallocate IO_wdoallocbuf cxa_atexit cxa_thread_atexit_impl dlopen dlerror "          \
    "setlocale strerror strerror_l strsignal tzset localtime localtime_r gmtime gmtime_r ctime "   \
    "ctime_r mktime timegm strftime getpwnam getpwuid getgrnam getgrgid nss_database_get "         \
    "nss_lookup_function"

static bool is_keeper(const char *symbol) {
    return symbol && is_one_of(symbol + strspn(symbol, "_"), KEEPERS);
}

static bool is_library(const struct image *image, const char *prefix) {
    if (!image || !image->path || image->units.count)
        return false;
    const char *slash = strrchr(image->path, '/');
    return starts_with(slash ? slash + 1 : image->path, prefix);
}

static bool is_in_keeper(struct images *images, uint64_t address) {
    const struct image *image = images_find(images, address);
    if (is_library(image, "libc.so"))
        return is_keeper(located_name(images_locate(images, address)));
    if (!is_library(image, "libgcc_s."))
        return is_library(image, "ld-linux") || is_library(image, "libunwind.");
    // An emulated thread-local is the program's.
    const char *symbol = located_name(images_locate(images, address));
    return !symbol || strcmp(symbol, "__emutls_get_address") != 0;
}

// Some of them leave the stack by a tail call, and the library has no name for what is left.
static bool calls_keeper(const struct recording *recording, const struct source_frame *frame) {
    const struct unit *unit =
        frame->unit < recording->units.count ? recording->units.items[frame->unit] : NULL;
    if (!unit || !frame->line || !frame->column)
        return false;
    bool found = false;
    FOR_ROWS (site, unit->sites) {
        const struct unit_location *place =
            &unit->locations.items[unit->instructions.items[site->instruction].location];
        if (site->kind > SITE_INDIRECT_CALL || place->line != frame->line ||
            place->column != frame->column)
            continue;
        // A macro may have several calls.
        found = is_keeper(unit_name(unit, unit->functions.items[site->callee].symbol));
        if (!found)
            break;
    }
    return found;
}

// The innermost frame that is the user's code and is outside every wrapper, or NULL.
static const struct source_frame *user_frame(const struct reader *reader,
                                             const struct trace *trace) {
    const struct source_frame *found = NULL;
    FOR_EACH (frame, trace->frames) {
        if (is_wrapper(&reader->recording.allocators, names_get(&trace->names, frame->symbol)))
            found = NULL;
        else if (!found && frame->unit && !path_is_system(names_get(&trace->names, frame->file)))
            found = frame;
    }
    return found;
}

static llscope_error *resolve_by_stack(struct reader *reader, uint32_t process,
                                       enum object_kind kind, uint64_t origin, uint32_t *object) {
    if (!(origin & ORIGIN_STACK))
        return resolve_site(reader, kind, origin, object);
    struct stack_node *outermost_first[64];
    size_t count = 0;
    for (uint64_t index = (uint32_t)origin; count < LENGTH(outermost_first); count++) {
        outermost_first[count] =
            arena_checked(reader->view, index << NODE_SHIFT, sizeof(struct stack_node));
        if (!outermost_first[count])
            break;
        index = (uint32_t)outermost_first[count]->frame.value;
    }
    SCOPED(trace_free) struct trace trace = {0};
    struct object_identity identity = {kind};
    // A wrapper is looked for in this many frames, so that the hook need not unwind them all.
    size_t wanted = reader->recording.allocators.count ? WRAPPER_FRAMES : 1;
    const struct source_frame *frame = NULL;
    bool after_libc = false;
    for (size_t depth = 1; count-- && !identity.function; depth++) {
        uint64_t address =
            recording_address_in(&reader->recording, process, outermost_first[count]->frame.key);
        bool in_library = !trace.frames.count;
        add_own_frames(reader, &trace, address);
        if (in_library &&
            (trace.frames.count ? after_libc && calls_keeper(&reader->recording, trace.frames.items)
                                : is_in_keeper(&reader->recording.images, address - 1))) {
            outermost_first[count]->callers.value = true;
            *object = 0;
            return NULL;
        }
        after_libc = is_library(images_find(&reader->recording.images, address - 1), "libc.so");
        if ((depth < wanted && count) || !(frame = user_frame(reader, &trace)))
            continue;
        outermost_first[count]->callers.value = depth >= wanted;
        identity.function = names_get(&trace.names, frame->symbol);
        identity.file = names_get(&trace.names, frame->file);
        identity.line = frame->line;
        identity.column = frame->column;
    }
    TRY(trace_check(&trace));
    return object_table_find(&reader->decoder.objects, identity, object);
}

llscope_error *reader_resolve_origin(void *user, uint32_t process, enum object_kind kind,
                                     uint64_t origin, uint32_t *object) {
    struct reader *reader = user;
    TRY(resolve_by_stack(reader, process, kind, origin_without_link(origin), object));
    bool has_paths = reader->decoder.context_touches && reader->decoder.has_context_words;
    return *object && has_paths ? paths_find(&reader->paths, origin, object) : NULL;
}

static llscope_error *index_variables(const struct recording *recording, uint32_t number,
                                      struct map *by_symbol) {
    const struct unit *unit =
        number < recording->units.count ? recording->units.items[number] : NULL;
    for (uint32_t row = 1; unit && unit->header.segment_base && row < unit->variables.count; row++)
        if (unit->variables.items[row].symbol)
            TRY(map_put(by_symbol, PAIR_KEY(number, unit->variables.items[row].symbol), row));
    return NULL;
}

llscope_error *reader_find_global(struct reader *reader, const struct unit *unit, uint32_t row,
                                  uint32_t *object) {
    const struct unit_variable *variable = &unit->variables.items[row];
    struct object_identity identity = {OBJECT_GLOBAL, unit_name(unit, variable->name),
                                       unit_name(unit, variable->function),
                                       unit_name(unit, variable->file), variable->line};
    return object_table_find(&reader->decoder.objects, identity, object);
}

llscope_error *reader_locate_globals(struct reader *reader, const struct image *image,
                                     uint32_t process, uint64_t bias) {
    const struct recording *recording = &reader->recording;
    SCOPED_MAP struct map by_symbol = {0};
    TRY(index_variables(recording, image->unit, &by_symbol));
    FOR_EACH (number, image->units)
        TRY(index_variables(recording, *number, &by_symbol));
    if (!by_symbol.count)
        return NULL;
    struct address_space *space = NULL;
    TRY(decoder_space(&reader->decoder, process, &space));
    FOR_EACH (symbol, image->symbols) {
        uint32_t number = image->path ? symbol->unit : image->unit;
        const struct unit *unit = number && !symbol->code ? recording->units.items[number] : NULL;
        name_id name = unit ? names_find(&unit->names, names_get(&image->names, symbol->name)) : 0;
        // An exported symbol is listed twice.
        uint32_t row = name ? (uint32_t)map_remove(&by_symbol, PAIR_KEY(number, name)) : 0;
        if (!row)
            continue;
        struct live_block block = {symbol->address - image->bias + bias, symbol->size};
        TRY(reader_find_global(reader, unit, row, &block.object));
        space_add_variable(space, block);
    }
    return NULL;
}
