// The optimiser's remarks, and the blocks that they are about.
#include "reader/write/writer.h"

struct remark_writer {
    struct writer *writer;
    uint64_t last_id, regions_before; // of all the units so far
};

static void write_remark(struct remark_writer *out, const struct unit *unit,
                         const struct unit_remark *remark) {
    static const char *const kinds[] = {
        [REMARK_PASSED] = "passed", [REMARK_MISSED] = "missed", [REMARK_ANALYSIS] = "analysis"};
    struct writer *writer = out->writer;
    const char *symbol = unit_name(unit, remark->function);
    // The symbols come first, so that they can be parts of the other texts.
    struct db_value own = writer_name(writer, unit, remark->function, NAME_AS_IT_IS);
    struct db_value callee = writer_name(writer, unit, remark->callee, NAME_AS_IT_IS);
    name_id key = writer_key(writer, unit, symbol);
    struct db_value stored_key = writer_text(writer, names_get(&writer->names, key));
    out->last_id++;
    BULK_ADD(&writer->bulk, BULK_REMARKS, INT(out->last_id), INT(unit->header.number),
             writer_text(writer, kinds[remark->kind % LENGTH(kinds)]),
             writer_name(writer, unit, remark->pass, NAME_AS_IT_IS),
             writer_name(writer, unit, remark->name, NAME_AS_IT_IS),
             writer_name(writer, unit, remark->message, NAME_AS_IT_IS),
             INT_OR_NULL(writer_function_in(writer, unit->header.number, symbol)), stored_key, own,
             writer_name(writer, unit, remark->function, NAME_DEMANGLED), callee,
             writer_name(writer, unit, remark->callee, NAME_DEMANGLED),
             writer_name(writer, unit, remark->file, NAME_OF_FILE), INT_OR_NULL(remark->line),
             INT_OR_NULL(remark->column),
             writer_name(writer, unit, remark->user_file, NAME_OF_FILE),
             INT_OR_NULL(remark->user_line), INT_OR_NULL(remark->user_column),
             INT(remark->is_of_loop), INT(remark->is_outdated), INT(remark->count),
             INT_IF(remark->region, out->regions_before + remark->region));
}

void write_remarks(struct writer *writer) {
    struct remark_writer out = {writer};
    FOR_UNITS (unit, &writer->program) {
        uint32_t regions = 0;
        FOR_ROWS (remark, unit->remarks) {
            write_remark(&out, unit, remark);
            regions = MAX_OF(regions, remark->region);
        }
        FOR_ROWS (part, unit->region_blocks) {
            const struct unit_block *block = &unit->blocks.items[part->block];
            if (part->region <= regions && program_keeps(&writer->program, unit, block->function))
                BULK_ADD(&writer->bulk, BULK_REGION_BLOCKS, INT(out.regions_before + part->region),
                         INT(program_function_of(&writer->program, unit, block->function)),
                         INT(block->index), INT(part->instructions));
        }
        out.regions_before += regions;
    }
}
