#include "jit/tag.h"

#include <llvm-c/Core.h>
#include <stdio.h>

#define MARK_PREFIX "llscope.bound."
#define MARK_NAME "llscope.mark"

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

bool tag_has_unit(struct slice object) {
    struct slice unit = {0};
    return tag_split(&object, &(struct object_tag){0}, &unit) && unit.length;
}

// Before it, each stub is an address and a name with its NUL.
struct stubs_trailer {
    uint64_t size, session;
    char magic[8];
};

static const char stubs_magic[8] = "llstubs";

llscope_error *tag_append_stubs(uint64_t session, struct slice object,
                                const struct bridge_linked_symbol *stubs, size_t count,
                                struct text *bytes) {
    text_append(bytes, object.bytes, object.length);
    for (size_t i = 0; i < count; i++) {
        text_append(bytes, &stubs[i].address, sizeof stubs[i].address);
        text_append(bytes, stubs[i].name.bytes, stubs[i].name.length);
        text_append(bytes, "", 1);
    }
    struct stubs_trailer trailer = {bytes->length - object.length, session};
    memcpy(trailer.magic, stubs_magic, sizeof stubs_magic);
    text_append(bytes, &trailer, sizeof trailer);
    return text_check(bytes);
}

struct slice tag_split_stubs(uint64_t session, struct slice *object) {
    struct stubs_trailer trailer;
    if (object->length < sizeof trailer)
        return (struct slice){0};
    size_t rest = object->length - sizeof trailer;
    memcpy(&trailer, object->bytes + rest, sizeof trailer);
    if (memcmp(trailer.magic, stubs_magic, sizeof stubs_magic) != 0 || trailer.size > rest)
        return (struct slice){0};
    object->length = rest - trailer.size;
    return (struct slice){object->bytes + object->length,
                          trailer.session == session ? trailer.size : 0};
}

bool tag_next_stub(struct slice *stubs, struct bridge_linked_symbol *stub) {
    if (stubs->length <= sizeof stub->address)
        return false;
    const char *name = stubs->bytes + sizeof stub->address;
    size_t room = stubs->length - sizeof stub->address;
    size_t length = strnlen(name, room);
    if (length == room)
        return false;
    *stub = (struct bridge_linked_symbol){{name, length}, .code = true, .external = true};
    memcpy(&stub->address, stubs->bytes, sizeof stub->address);
    *stubs = (struct slice){name + length + 1, room - length - 1};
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
        LLVMConstStringInContext(LLVMGetModuleContext(module), mark, (unsigned)length, false);
    LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(text), MARK_NAME);
    LLVMSetInitializer(global, text);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetGlobalConstant(global, true);
}

void tag_unmark_module(LLVMModuleRef module) {
    if (tag_module_has_mark(module))
        LLVMDeleteGlobal(LLVMGetNamedGlobal(module, MARK_NAME));
}

bool tag_module_has_mark(LLVMModuleRef module) {
    return LLVMGetNamedGlobal(module, MARK_NAME);
}

static const char *find_mark(struct slice object) {
    return object.length ? memmem(object.bytes, object.length, MARK_PREFIX, strlen(MARK_PREFIX))
                         : NULL;
}

bool tag_has_mark(struct slice object) {
    return find_mark(object);
}

bool tag_from_mark(struct slice object, struct object_tag *tag) {
    const char *mark = find_mark(object);
    if (!mark || !memchr(mark, '\0', (size_t)(object.bytes + object.length - mark)))
        return false;
    char *end = NULL;
    *tag = (struct object_tag){strtoull(mark + strlen(MARK_PREFIX), &end, 16), .bound = true};
    tag->serial = *end ? strtoull(end + 1, NULL, 16) : 0;
    return true;
}

llscope_error *tag_check_mark(struct object_tag tag, struct slice object) {
    char mark[64];
    if (tag.bound ? !!memmem(object.bytes, object.length, mark, spell_mark(tag, mark) + 1)
                  : !tag_has_mark(object))
        return NULL;
    return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                     "the object comes from a cache, and code that records cannot be cached");
}
