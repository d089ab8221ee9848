// A profile's tables about the code, which are written before those about the run.
#include "reader/write/writer.h"

#include "profile/depth/bounds.h"
#include "reader/write/errands.h"

struct profile_draft {
    llscope_profile *profile;
    struct recording code; // only what the tables about the code need
    struct program_code machine_code;
    uint32_t module_count;
    uint64_t outline;
    struct map bindings;
    uint64_t unresolved;
    struct writer writer;
    ARRAY(uint64_t) identities; // by unit
    struct errands errands;
    _Atomic bool is_written, is_awaited;
};

void draft_destroy(struct profile_draft *draft) {
    if (!draft)
        return;
    writer_free(&draft->writer);
    code_free(&draft->machine_code);
    map_free(&draft->bindings);
    array_free(&draft->identities);
    array_free(&draft->code.units);
    array_free(&draft->code.entries);
    llscope_profile_close(draft->profile);
    free(draft);
}

static uint32_t count_modules(const struct recording *recording) {
    uint32_t count = 0;
    FOR_EACH (unit, recording->units)
        count += *unit != NULL;
    FOR_EACH (image, recording->images.list)
        count += !(*image)->path && !(*image)->unit;
    return count;
}

static llscope_error *fill_draft(struct profile_draft *draft, const struct recording *recording) {
    TRY(profile_create(recording->destination,
                       recording->tracer->calls || recording->tracer->memory, &draft->profile));
    draft->writer.db = &draft->profile->db;
    draft->writer.recording = &draft->code;
    draft->writer.sums = &recording->sums;
    draft->code.collect = recording->collect;
    draft->code.omit_sources = recording->omit_sources;
    draft->code.system_sources = recording->system_sources;
    draft->module_count = count_modules(recording);
    draft->outline = code_outline(recording);
    FOR_EACH (unit, recording->units)
        TRY(PUSH(draft->code.units, *unit));
    FOR_EACH (entry, recording->entries)
        TRY(PUSH(draft->code.entries, *entry));
    draft->machine_code.units = draft->code.units.items;
    draft->machine_code.unit_count = draft->code.units.count;
    draft->writer.code = &draft->machine_code;
    TRY(code_gather(&draft->machine_code, recording));
    TRY(find_bindings(recording, &draft->bindings, &draft->unresolved));
    TRY(find_jit_names(recording, &draft->bindings, &draft->writer.jit_names));
    TRY(find_build_bindings(recording, &draft->bindings, &draft->unresolved));
    return EXTEND(draft->writer.sites_written, recording->site_units.count);
}

llscope_error *draft_create(const struct recording *recording, bool runs,
                            struct profile_draft **draft) {
    struct profile_draft *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    made->writer.ran = runs;
    made->errands = (struct errands)ERRANDS_START;
    llscope_error *error = fill_draft(made, recording);
    if (error)
        draft_destroy(made);
    else
        *draft = made;
    return error;
}

static llscope_error *walk_units(void *writer) {
    return writer_walk_units(writer);
}

static llscope_error *find_targets(void *writer) {
    return writer_find_targets(writer);
}

static llscope_error *find_identities(void *user) {
    struct profile_draft *draft = user;
    TRY(EXTEND(draft->identities, draft->code.units.count));
    FOR_UNITS (unit, &draft->writer.program)
        if (unit->header.identity)
            TRY(unit_portable_identity(unit, &draft->identities.items[unit->header.number]));
    return NULL;
}

// An errand may not use the database, nor change anything that the writer uses meanwhile.
static void write_units(struct profile_draft *draft) {
    struct writer *writer = &draft->writer;
    errand_offer(&draft->errands, walk_units, writer);
    write_files(writer);
    write_code(writer);
    write_text(writer);
    write_frontend(writer);
    write_changes(writer);
    bulk_begin(&writer->bulk);
    write_passes(writer);
    write_remarks(writer);
    write_instructions(writer);
    bulk_end(&writer->bulk);
    write_charges_of_code(writer);
    db_fail(writer->db, errand_finish(&draft->errands));
}

// The search of prebuilt code for references must follow the walks that the frames make, and so
// must that for the user's entries.
static void write_frames_and_targets(struct profile_draft *draft) {
    struct writer *writer = &draft->writer;
    bool is_apart = !code_has_strangers(writer->code) && !draft->code.entries.count;
    if (is_apart) {
        writer_find_outside(writer);
        errand_offer(&draft->errands, find_targets, writer);
    }
    write_frames(writer);
    write_stub_premises(writer);
    if (!is_apart)
        writer_find_outside(writer);
    db_fail(writer->db, is_apart ? errand_finish(&draft->errands) : writer_find_targets(writer));
    write_targets(writer);
}

static void write_bounds_and_identities(struct profile_draft *draft) {
    struct db *db = draft->writer.db;
    errand_offer(&draft->errands, find_identities, draft);
    bounds_compute(db, NULL);
    db_fail(db, errand_finish(&draft->errands));
    FOR_EACH (identity, draft->identities)
        if (*identity)
            DB_RUN(db, "UPDATE modules SET identity = ? WHERE id = ?", INT(*identity),
                   INT(identity - draft->identities.items));
}

static void write_tables(struct profile_draft *draft) {
    struct writer *writer = &draft->writer;
    db_script(writer->db, "BEGIN");
    if (draft->unresolved)
        writer_note(writer, "all",
                    "%lu references are to a name that several modules define, and the linker did "
                    "not say which. They are shown as external.",
                    draft->unresolved);
    write_units(draft);
    if (writer->db->error)
        return;
    write_frames_and_targets(draft);
    write_summed_functions(writer);
    code_free(writer->code);
    write_bounds_and_identities(draft);
    db_script(writer->db, "COMMIT");
}

void draft_write(struct profile_draft *draft) {
    struct writer *writer = &draft->writer;
    size_t failures = text_failures();
    db_fail(writer->db, writer_link(writer, &draft->bindings, &draft->unresolved));
    if (!writer->db->error)
        write_tables(draft);
    db_fail(writer->db, text_check_since(failures));
    draft->is_written = true;
    errands_close(&draft->errands);
}

void draft_flush(struct profile_draft *draft) {
    if (!draft->is_awaited && !draft->writer.db->error)
        profile_flush(draft->profile);
}

void draft_help(struct profile_draft *draft) {
    draft->is_awaited = true;
    errands_serve(&draft->errands);
}

bool draft_is_written(const struct profile_draft *draft) {
    return draft->is_written;
}

static llscope_error *finish_draft(struct recording *recording, struct profile_draft *draft,
                                   llscope_profile **profile) {
    bool ran = recording->has_loaded;
    if (!draft || draft->writer.db->error || draft->writer.ran != ran ||
        draft->module_count != count_modules(recording) ||
        draft->outline != code_outline(recording) ||
        draft->code.entries.count != recording->entries.count) {
        draft_destroy(draft);
        draft = NULL;
        TRY(draft_create(recording, ran, &draft));
        draft_write(draft);
    }
    draft->writer.recording = recording;
    llscope_error *error = writer_finish(&draft->writer);
    if (!error) {
        *profile = draft->profile;
        draft->profile = NULL;
    }
    draft_destroy(draft);
    return error;
}

llscope_error *profile_from_recording(struct recording *recording, struct profile_draft *draft,
                                      llscope_profile **profile) {
    llscope_error *error = finish_draft(recording, draft, profile);
    if (llscope_error_get_code(error) != LLSCOPE_ERROR_SYSTEM || !recording->destination)
        return error;
    // The destination's disk has failed, which is for saving to report.
    llscope_error_destroy(error);
    char *destination = recording->destination;
    recording->destination = NULL;
    error = finish_draft(recording, NULL, profile);
    recording->destination = destination;
    return error;
}
