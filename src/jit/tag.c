#include "jit/tag.h"

#include <llvm-c/Core.h>
#include <stdio.h>

#define MARK_PREFIX "llscope.bound."

// The last bytes of a tagged object. The unit lies between the two.
struct trailer {
    struct object_tag tag;
    uint64_t unit_size, format;
    char magic[8];
};

static const char magic[8] = "llscope";

llscope_error *tag_append(struct object_tag tag, struct slice object, const struct unit *unit,
                          struct text *bytes) {
    text_append(bytes, object.bytes, object.length);
    if (unit && !tag.bound) {
        // A process that loads the object compiles nothing, so it has no use for pass times.
        struct unit untimed = *unit;
        untimed.passes.count = untimed.spans.count = 1;
        TRY(unit_serialize(&untimed, bytes));
    }
    struct trailer trailer = {tag, bytes->length - object.length, unit_format()};
    memcpy(trailer.magic, magic, sizeof magic);
    text_append(bytes, &trailer, sizeof trailer);
    return text_check(bytes);
}

bool tag_split(struct slice *object, struct object_tag *tag, struct slice *unit) {
    struct trailer trailer;
    if (object->length < sizeof trailer)
        return false;
    size_t rest = object->length - sizeof trailer;
    memcpy(&trailer, object->bytes + rest, sizeof trailer);
    if (memcmp(trailer.magic, magic, sizeof magic) != 0 || trailer.unit_size > rest)
        return false;
    *tag = trailer.tag;
    object->length = rest - trailer.unit_size;
    *unit = (struct slice){object->bytes + object->length,
                           trailer.format == unit_format() ? trailer.unit_size : 0};
    return true;
}

static size_t spell_mark(struct object_tag tag, char mark[64]) {
    return (size_t)snprintf(mark, 64, MARK_PREFIX "%lx.%lx", tag.session, tag.serial);
}

// In the data, because ORC keeps every symbol's name.
void tag_mark_module(struct object_tag tag, LLVMModuleRef module) {
    char mark[64];
    size_t length = spell_mark(tag, mark);
    LLVMValueRef text =
        LLVMConstStringInContext2(LLVMGetModuleContext(module), mark, length, false);
    LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(text), "llscope.mark");
    LLVMSetInitializer(global, text);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(global, true);
}

llscope_error *tag_check_mark(struct object_tag tag, struct slice object) {
    char mark[64];
    size_t length = tag.bound ? spell_mark(tag, mark) + 1 : strlen(strcpy(mark, MARK_PREFIX));
    if (!!memmem(object.bytes, object.length, mark, length) == !!tag.bound)
        return NULL;
    return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                     "the object comes from a cache, and code that records cannot be cached");
}
