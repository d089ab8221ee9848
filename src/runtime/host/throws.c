// Captures the stack at each C++ throw.
#include "llscope/backtrace.h"
#include "runtime/hooks.h"
#include "runtime/host/host_trace.h"
#include "runtime/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

enum { KEPT_THROWS = 8, THROW_WORDS = 257 };

// From the Itanium C++ ABI. The thrown object follows its header.
struct exception_header {
    void *type, *destructor, *unexpected_handler, *terminate_handler, *next;
    int handler_count, handler_switch_value;
    void *action_record, *language_data, *catch_temporary, *adjusted_pointer;
    struct _Unwind_Exception unwind;
};

// An exception that std::rethrow_exception made refers to the first: in libstdc++ by its `type`.
struct libcxx_exception_header {
    void *reserved, *primary;
    struct exception_header common;
};

_Noreturn void cxa_throw(void *object, void *type, void *destructor) __asm__("__cxa_throw");
void **cxa_caught(void) __asm__("__cxa_get_globals");

struct throws {
    uint32_t count;
    struct kept_throw {
        const void *object, *type;
        size_t count;
        uint64_t words[THROW_WORDS];
    } kept[KEPT_THROWS];
};

static pthread_key_t throws_key;
static int key_error;
_Atomic bool throws_are_watched;

static struct throws *own_throws(void) {
    struct throws *throws = pthread_getspecific(throws_key);
    if (!throws && (throws = calloc(1, sizeof *throws)) &&
        pthread_setspecific(throws_key, throws)) {
        free(throws);
        return NULL;
    }
    return throws;
}

static _Noreturn void hook_throw(void *object, void *type, void *destructor) {
    int saved = errno;
    struct throws *throws = own_throws();
    if (throws) {
        struct kept_throw *kept = &throws->kept[throws->count++ % KEPT_THROWS];
        kept->object = object;
        kept->type = type;
        kept->count =
            host_trace_capture(NULL, __builtin_frame_address(0), kept->words, THROW_WORDS);
    }
    errno = saved;
    cxa_throw(object, type, destructor);
}

const struct hook throw_hooks[] = {{"__cxa_throw", (void *)cxa_throw, (void *)hook_throw}, {0}};

static void make_key(void) {
    key_error = pthread_key_create(&throws_key, free);
}

bool throws_watch(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    throws_are_watched = !(errno = key_error);
    return throws_are_watched && interpose(throw_hooks->name, throw_hooks->replacement);
}

// An exception's class is its vendor, its language, and whether it refers to another.
static bool has_class(const struct exception_header *header, uint64_t vendor) {
    return header->unwind.exception_class >> 8 == (vendor << 24 | 0x432b2b); // C++
}

// NULL for another language's exception.
static const void *thrown_object(const void *caught) {
    enum { GNUC = 0x474e5543, CLNG = 0x434c4e47 };
    const struct exception_header *gnu = caught;
    const struct libcxx_exception_header *libcxx = caught;
    if (has_class(gnu, GNUC))
        return gnu->unwind.exception_class % 256 ? gnu->type : gnu + 1;
    if (has_class(&libcxx->common, CLNG))
        return libcxx->common.unwind.exception_class % 256 ? libcxx->primary : libcxx + 1;
    return NULL;
}

// Another exception may have come to the address. One from std::make_exception_ptr was never thrown
// itself, so it has met no handler.
static bool is_throw_of(const struct kept_throw *kept, const void *object) {
    const struct exception_header *header = (const struct exception_header *)object - 1;
    return kept->object == object && kept->type == header->type && header->adjusted_pointer;
}

size_t llscope_backtrace_of_throw(uint64_t *words, size_t capacity) {
    const struct throws *throws = throws_are_watched ? pthread_getspecific(throws_key) : NULL;
    const void *caught = *cxa_caught();
    const void *object = caught ? thrown_object(caught) : NULL;
    if (!throws || !object || !words || !capacity)
        return 0;
    for (uint32_t age = 1; age <= KEPT_THROWS; age++) {
        const struct kept_throw *kept = &throws->kept[(throws->count - age) % KEPT_THROWS];
        if (!is_throw_of(kept, object))
            continue;
        size_t count = kept->count < capacity ? kept->count : capacity;
        memcpy(words, kept->words, count * sizeof *words);
        words[0] |= count < kept->count ? TRACE_CUT : 0U;
        return count;
    }
    return 0;
}
