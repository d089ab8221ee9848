// Names objects: the user's line behind an allocation, and the globals of loaded code.
#include "session/reader.h"

#include "backtrace/trace.h"
#include "base/file.h"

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

llscope_error *reader_resolve_origin(void *user, uint32_t process, enum object_kind kind,
                                     uint64_t origin, uint32_t *object) {
    struct reader *reader = user;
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
    for (size_t depth = 1; count-- && !identity.function; depth++) {
        add_own_frames(reader, &trace,
                       process_to_image(&reader->recording.processes, process,
                                        outermost_first[count]->frame.key));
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

static llscope_error *index_variables(const struct recording *recording, uint32_t number,
                                      struct map *by_symbol) {
    const struct unit *unit =
        number < recording->units.count ? recording->units.items[number] : NULL;
    for (uint32_t row = 1; unit && unit->header.segment_base && row < unit->variables.count; row++)
        if (unit->variables.items[row].symbol)
            TRY(map_put(by_symbol, PAIR_KEY(number, unit->variables.items[row].symbol), row));
    return NULL;
}

llscope_error *reader_place_globals(struct reader *reader, const struct image *image,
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
        const struct unit_variable *variable = &unit->variables.items[row];
        struct object_identity identity = {OBJECT_GLOBAL, unit_name(unit, variable->name),
                                           unit_name(unit, variable->function),
                                           unit_name(unit, variable->file), variable->line};
        struct live_block block = {symbol->address - image->bias + bias, symbol->size};
        TRY(object_table_find(&reader->decoder.objects, identity, &block.object));
        space_place(space, block);
    }
    return NULL;
}
