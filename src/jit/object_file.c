#include "jit/object_file.h"

#include "arch/arch.h"

llscope_error *object_file_open(struct slice bytes, struct object_file *file) {
    *file = (struct object_file){bridge_object_from_bytes(bytes)};
    struct bridge_object_facts facts = {0};
    if (file->object)
        facts = bridge_object_describe(file->object);
    if (!facts.relocatable || facts.machine != ELF_MACHINE || facts.pointer_bytes != sizeof(void *))
        return error_new(LLSCOPE_ERROR_INPUT,
                         "not a relocatable " PROCESSOR_NAME " ELF object, or a damaged one");
    return sections_read(file->object, &file->sections);
}

void object_file_close(struct object_file *file) {
    array_free(&file->sections);
    bridge_object_destroy(file->object);
}
