// Rows of calls and premises, each written once however many scopes have it.
#include "reader/write/follower.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct call_row {
    uint64_t depth, address;
    uint32_t caller, callee, site, location;
    uint32_t tail, has_address;
};

llscope_error *follower_is_new(struct follower *follower, const void *row, size_t size,
                               bool *is_new) {
    uint64_t key = XXH3_64bits(row, size) | 1;
    *is_new = !map_get(&follower->written, key);
    return *is_new ? map_put(&follower->written, key, true) : NULL;
}

llscope_error *write_premise(struct follower *follower, uint32_t function, const char *text) {
    bool is_new = false;
    TRY(follower_is_new(follower, (uint64_t[]){function, XXH3_64bits(text, strlen(text))},
                        2 * sizeof(uint64_t), &is_new));
    if (is_new)
        DB_RUN(follower->writer->db, "INSERT INTO premises (function, text) VALUES (?, ?)",
               INT(function), TEXT(text));
    return NULL;
}

uint64_t shown_address(const struct code_file *file, uint64_t address) {
    const struct code_section *section = file->relocatable ? code_section_at(file, address) : NULL;
    return address - (section ? section->address : 0);
}

static llscope_error *insert(struct follower *follower, struct call_row row) {
    // Two programs have the same function at two addresses. In an image, each call may create a
    // task.
    struct call_row key = row;
    key.address = (row.callee || row.site) && !follower->has_image ? 0 : row.address;
    bool is_new = false;
    TRY(follower_is_new(follower, &key, sizeof key, &is_new));
    if (is_new)
        DB_RUN(follower->writer->db,
               "INSERT INTO machine_calls (caller, callee, site, location, depth, tail, address)"
               " VALUES (?, ?, ?, ?, ?, ?, ?)",
               INT(row.caller), INT_OR_NULL(row.callee), INT_OR_NULL(row.site),
               INT_OR_NULL(row.location), INT(row.depth), INT(row.tail),
               INT_IF(row.has_address, row.address));
    return NULL;
}

llscope_error *write_tail_calls(struct follower *follower, uint32_t function,
                                const struct callees *callees) {
    FOR_EACH (callee, callees->functions)
        if (*callee != function)
            TRY(insert(follower,
                       (struct call_row){.caller = function, .callee = *callee, .tail = true}));
    return NULL;
}

llscope_error *write_call(const struct caller *caller, const struct procedure_call *call,
                          uint32_t callee, uint32_t site, uint32_t location) {
    struct writer *writer = caller->follower->writer;
    const struct unit *unit = caller->unit;
    if (site && !location)
        location = unit->instructions.items[unit->sites.items[site].instruction].location;
    location = location ? writer_location(writer, unit, location) : 0;
    // Only a gap is worth the time that its line takes to find.
    if (!unit && !callee)
        TRY(write_prebuilt_location(caller, call->address, &location));
    return insert(
        caller->follower,
        (struct call_row){
            call->depth,
            caller->input ? shown_address(caller->input->procedures.file, call->address) : 0,
            caller->function, callee, site ? writer_site(writer, unit, site) : 0, location,
            call->tail, !!caller->input});
}
