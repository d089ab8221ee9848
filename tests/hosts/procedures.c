// Prints what the walk finds in ELF files and archives, before anything is checked against it: a
// line for each function. With -v, its calls follow, and with -s its frame at each instruction.
// -f NAME picks one.
#include "base/text.h"
#include "bridge/object_tables.h"
#include "machine/procedure.h"

#include <stdio.h>

struct listing {
    struct decoders decoders;
    const char *wanted;
    bool verbose, steps;
};

static void check(llscope_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", llscope_error_message(error));
        exit(2);
    }
}

static uint64_t shown(const struct code_file *file, uint64_t address) {
    const struct code_section *section = code_section_at(file, address);
    return address - (file->relocatable && section ? section->address : 0);
}

static void print_calls(const struct code_file *file, const struct procedure *procedure) {
    FOR_EACH (call, procedure->calls) {
        const struct code_import *import = code_import_at(file, call->target);
        const struct code_symbol *symbol = code_function_at(file, call->target);
        printf("  %lx %s depth=%lu %lx %s\n", shown(file, call->address),
               call->tail ? "tail" : "call", call->depth, shown(file, call->target),
               !call->resolved ? "?"
               : import        ? import->name
               : symbol        ? symbol->name
                               : "");
    }
}

static void print(struct listing *listing, struct procedures_of_file *procedures, uint64_t entry,
                  const char *name) {
    const struct code_file *file = procedures->file;
    const struct procedure *procedure = NULL;
    check(procedure_at(procedures, entry, &procedure));
    unsigned open = 0;
    FOR_EACH (call, procedure->calls)
        open += !call->resolved;
    printf("%s %s %lx frame=%lu pointer=%lu unwind=%lu grows=%d open=%u returns=%d size=%lu "
           "pruned=%d strays=%d gaps=",
           file->name, name, shown(file, entry), procedure->frame_bytes, procedure->lowest_pointer,
           procedure->unwind_bytes, procedure->grows, open, procedure->returns,
           procedure->range.end - procedure->range.start, procedure->has_pruned, procedure->strays);
    FOR_EACH (gap, procedure->gaps)
        printf("%s@%lx,", code_gap_name(gap->cause), shown(file, gap->address));
    printf("\n");
    if (listing->verbose)
        print_calls(file, procedure);
    FOR_EACH (step, procedure->steps)
        printf("  step %lx %u %u %u %u\n", shown(file, step->address), step->sp_depth,
               step->fp_depth, step->saved_fp, step->saved_pc);
}

static void list(void *user, struct slice member, bridge_object *object) {
    struct listing *listing = user;
    char name[4096];
    snprintf(name, sizeof name, "%.*s", (int)member.length, member.bytes);
    struct code_file *file = NULL;
    if (!object)
        return;
    check(code_file_open(object, name, &file));
    struct procedures_of_file procedures = {file, &listing->decoders,
                                            .notes_steps = listing->steps};
    SCOPED_ARRAY address_list entries = {0};
    if (file->set)
        check(code_list_functions(file, &entries));
    FOR_EACH (entry, entries) {
        const struct code_symbol *symbol = code_function_at(file, *entry);
        if (!listing->wanted || (symbol && equal(symbol->name, listing->wanted)))
            print(listing, &procedures, *entry, symbol ? symbol->name : "-");
    }
    procedures_free(&procedures);
    code_file_destroy(file);
}

int main(int count, char **arguments) {
    struct listing listing = {0};
    for (int i = 1; i < count; i++) {
        const char *path = arguments[i];
        if (equal(path, "-v"))
            listing.verbose = true;
        else if (equal(path, "-s"))
            listing.steps = true;
        else if (equal(path, "-f") && i + 1 < count)
            listing.wanted = arguments[++i];
        else if (!bridge_archive_members(path, list, &listing))
            list(&listing, (struct slice){path, strlen(path)}, bridge_object_from_file(path));
    }
    decoders_free(&listing.decoders);
    return 0;
}
