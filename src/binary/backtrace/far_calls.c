#include "binary/backtrace/far_calls.h"

static llscope_error *open_code(struct far_calls *calls, const struct image *image) {
    if (calls->procedures.decoders)
        return NULL;
    calls->procedures.decoders = &calls->decoders;
    bridge_object *object =
        bridge_object_from_bytes((struct slice){image->bytes.bytes, image->bytes.length});
    return object ? code_file_open(object, "a JIT's object", &calls->procedures.file) : NULL;
}

static uint64_t laid_out(const struct code_file *file, struct bridge_address address) {
    return file->sections.items[address.section].address + address.value;
}

static struct link link_to(const struct code_file *file, uint64_t target) {
    const struct code_import *import = code_import_at(file, target);
    if (import)
        return (struct link){import->kind == IMPORT_SYMBOL ? LINK_NAME : LINK_POINTER,
                             .name = import->name};
    const struct code_section *section = code_section_at(file, target);
    return section ? (struct link){LINK_ADDRESS,
                                   {(uint64_t)(section - file->sections.items),
                                    target - section->address}}
                   : (struct link){LINK_POINTER};
}

llscope_error *far_calls_follow(struct far_calls *calls, const struct image *image,
                                struct bridge_address function, struct bridge_address branch,
                                struct link *link) {
    TRY(open_code(calls, image));
    const struct code_file *file = calls->procedures.file;
    if (!file || !file->set || function.section >= file->sections.count ||
        branch.section >= file->sections.count)
        return NULL;
    const struct procedure *procedure = NULL;
    TRY(procedure_at(&calls->procedures, laid_out(file, function), &procedure));
    const struct procedure_call *only = NULL;
    FOR_EACH (call, procedure->calls) {
        if (call->address != laid_out(file, branch))
            continue;
        if (only || !call->resolved)
            return NULL;
        only = call;
    }
    if (only)
        *link = link_to(file, only->target);
    return NULL;
}

void far_calls_free(struct far_calls *calls) {
    procedures_free(&calls->procedures);
    code_file_destroy(calls->procedures.file);
    decoders_free(&calls->decoders);
}
