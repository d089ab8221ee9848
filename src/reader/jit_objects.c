// Takes in a JIT's objects. One may come twice: from an attached JIT, and as a registered object.
#include "reader/reader.h"

#include "binary/backtrace/registered.h"

struct image *reader_live_object(struct reader *reader, uint32_t process, uint64_t address) {
    struct images *images = &reader->recording.images;
    images->process = process;
    struct image *image = images_find(images, address);
    return image && !image->path && !image->removed && image->process == process ? image : NULL;
}

static const struct image_symbol *first_function(const struct image *image) {
    FOR_EACH (symbol, image->symbols)
        if (symbol->code)
            return symbol;
    return NULL;
}

static bool has_twin_of(const struct image *holder, const struct image *image,
                        const struct image_symbol *symbol) {
    const struct image_symbol *twin = image_symbol_at(holder, symbol->address);
    return twin->address == symbol->address && twin->size == symbol->size &&
           names_find(&holder->names, names_get(&image->names, symbol->name));
}

static void mark_process(struct recording *recording, uint32_t process) {
    if (process < recording->processes.list.count)
        recording->processes.list.items[process].has_jit = true;
}

// Deals with the objects that the new one lies over. Returns whether it is the one to keep.
static bool settle_overlaps(struct recording *recording, struct image *image) {
    struct images *images = &recording->images;
    FOR_EACH (symbol, image->symbols) {
        struct image *older =
            symbol->code ? images_find_other(images, image, symbol->address) : NULL;
        if (!older || older->removed || older->process != image->process)
            continue;
        bool is_twin = has_twin_of(older, image, symbol) && older->registered != image->registered;
        if (is_twin)
            image->answer = older->answer = image->registered ? image->answer : older->answer;
        if (is_twin && image->registered)
            return false;
        if (is_twin) {
            ahead_forget(recording->ahead, older);
            images_forget(images, older);
        } else if (older->registered) {
            older->removed = image->added; // and its host did not say so
        }
    }
    return true;
}

static llscope_error *walk_when_idle(struct reader *reader, const struct image *image) {
    bool is_kept = reader->recording.jit_collect && !numbering_reuses(&reader->numbering);
    return is_kept ? PUSH(reader->ahead.waiting, image) : NULL;
}

llscope_error *reader_add_object(struct reader *reader, const void *record, size_t size,
                                 uint32_t process, struct image **image) {
    struct recording *recording = &reader->recording;
    recording->images.process = process;
    uint32_t stubs = recording->images.stubs.count;
    TRY(images_add_object(&recording->images, record, size, image));
    if (recording->jit_collect)
        settle_overlaps(recording, *image);
    TRY(walk_when_idle(reader, *image));
    mark_process(recording, process);
    recording->has_loaded = true;
    struct tracked_unit *tracked = recording_tracked(recording, (*image)->unit);
    TRY(linkage_add_object(&reader->linkage, recording, *image, tracked));
    if (tracked)
        tracked->has_stubs |= recording->images.stubs.count > stubs;
    if (tracked && tracked->objects.count == 1)
        depths_notice(&reader->depths, &reader->linkage, tracked);
    return reader_locate_globals(reader, *image, process, 0);
}

llscope_error *reader_take_registered(struct reader *reader, uint32_t process, const void *record,
                                      size_t size) {
    struct recording *recording = &reader->recording;
    struct registered_record header;
    if (size < sizeof header)
        return error_new(LLSCOPE_ERROR_INPUT, "the record of registered code is damaged");
    memcpy(&header, record, sizeof header);
    struct image *image = NULL;
    recording->images.process = process;
    TRY(images_add_registered(
        &recording->images, header.epoch,
        (struct slice){(const char *)record + sizeof header, size - sizeof header}, &image));
    if (image) {
        image->answer = header.answer;
        TRY(reader_derive_rules(reader, image, true));
    }
    mark_process(recording, process);
    recording->unread_registrations += !image;
    if (image && first_function(image) && settle_overlaps(recording, image))
        return walk_when_idle(reader, image);
    if (image)
        images_forget(&recording->images, image);
    return NULL;
}

llscope_error *reader_settle_removals(struct reader *reader) {
    // Their processes wait for this round, so nothing else has their addresses yet.
    FOR_EACH (removal, reader->removals)
        if (!removal->image->removed)
            TRY(reader_retire_object(reader, *removal));
    reader->removals.count = 0;
    // Most code that is withdrawn is removed at once. Only samples, and a crash, which asks, need
    // rules.
    const struct arena *arena = reader->view.arena;
    bool needs_rules = arena->sample_rate || arena->requests != arena->answered;
    uint32_t kept = 0;
    FOR_EACH (withdrawal, reader->withdrawals) {
        const struct image *image =
            reader_live_object(reader, withdrawal->process, withdrawal->record.address);
        if (!image || image->added > withdrawal->record.epoch)
            continue;
        if (!needs_rules)
            reader->withdrawals.items[kept++] = *withdrawal;
        llscope_error *error = needs_rules ? reader_derive_rules(reader, image, false) : NULL;
        if (llscope_error_get_code(error) == LLSCOPE_ERROR_MEMORY)
            return error;
        llscope_error_destroy(error);
    }
    reader->withdrawals.count = kept;
    return NULL;
}
