// Unwind tables, as a library's and as a JIT's, and a walk of any stack by them.
#include "fuzz.h"

#include "runtime/cfi.h"
#include "runtime/jit_code.h"
#include "runtime/unwind.h"

#include <dlfcn.h>
#include <sys/mman.h>

// An input is its kind, two bytes for each word of the stack, then the table.
enum { AS_LIBRARY, AS_JIT };
enum {
    PAGE = 1 << 16,
    STACK_WORDS = 48,
    CODE_OFFSET = 1 << 30,
    CODE_BYTES = 256,
    MOST_FRAMES = 64
};
enum { PLAIN_WORD, STACK_WORD, CODE_WORD, WORD_KINDS };

static uint8_t *table;
static size_t table_size;
static bool is_library;

// The linker sends the unwinder's calls of _dl_find_object here.
int find_object(void *address, struct dl_find_object *found) __asm__("__wrap__dl_find_object");
int find_object(void *address, struct dl_find_object *found) {
    uintptr_t offset = (uintptr_t)address - (uintptr_t)table;
    if (!is_library || (offset >= table_size && offset - CODE_OFFSET >= CODE_BYTES))
        return -1;
    *found = (struct dl_find_object){
        .dlfo_map_start = table, .dlfo_map_end = table + table_size, .dlfo_eh_frame = table};
    return 0;
}

// It ends at a page that cannot be read.
static uintptr_t *the_stack(void) {
    static char *pages;
    if (!pages) {
        pages = mmap(NULL, 2UL * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MUST(pages != MAP_FAILED && mprotect(pages, PAGE, PROT_READ | PROT_WRITE) == 0);
    }
    return (uintptr_t *)(pages + PAGE) - STACK_WORDS;
}

static void walk(struct input words, uintptr_t code) {
    uintptr_t *stack = the_stack();
    for (size_t i = 0; i < STACK_WORDS; i++) {
        uint64_t kind = take(&words, 1) % WORD_KINDS;
        uint64_t value = take(&words, 1);
        stack[i] = kind == STACK_WORD ? (uintptr_t)stack + 4 * value
                                      : value + (kind == CODE_WORD ? code : 0);
    }
    ucontext_t context = {0};
    const size_t links[] = {DWARF_PC, DWARF_SP, DWARF_FP};
    for (size_t i = 0; i < LENGTH(links); i++)
        *(uintptr_t *)((char *)&context + arch_register_offset(links[i])) = stack[i];
    struct unwind_cursor cursor;
    unwind_from_context(&cursor, &context);
    for (int frame = 0; frame < MOST_FRAMES; frame++) {
        struct unwind_cursor before = cursor;
        if (!unwind_to_caller(&cursor))
            break;
        MUST(before.interrupted || cursor.interrupted || cursor.sp > before.sp);
    }
}

static void read_entries(struct cfi_span span) {
    struct fde_range range;
    for (const uint8_t *at = table; cfi_next_fde(span, &at, &range);) {
        struct frame_rule rule;
        struct cfi_span programs[2];
        cfi_rule_at(span, range.fde, range.end - 1, &rule);
        MUST(!cfi_rule_at(span, range.fde, range.end, &rule));
        for (size_t i = 0; i < 2 && cfi_programs(span, range.fde, programs); i++)
            MUST(programs[i].bytes > table &&
                 programs[i].bytes + programs[i].size <= table + table_size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size <= 1 + 2 * STACK_WORDS)
        return 0;
    struct input words = {bytes + 1, 2UL * STACK_WORDS};
    table_size = size - 1 - words.size;
    MUST((table = malloc(table_size)));
    memcpy(table, words.bytes + words.size, table_size);
    uintptr_t code = (uintptr_t)table + CODE_OFFSET;
    struct jit_code *added = NULL;
    if (!(is_library = bytes[0] % 2 == AS_LIBRARY)) {
        struct cfi_span span = {table, table_size};
        uint64_t epoch = 0;
        read_entries(span);
        added = jit_code_add((struct jit_layout){code, code + CODE_BYTES, span}, &epoch);
    }
    walk(words, code);
    if (added)
        jit_code_remove(added);
    is_library = false;
    free(table);
    return 0;
}

enum flaw {
    NO_FLAW,
    CIE_BEFORE_TABLE,
    CIE_PAST_TABLE,
    FDE_PAST_TABLE,
    INDEX_PAST_TABLE,
    INDEX_LEADS_OUT,
    CONTEXT_AT_STACK_END,
    FLAWS
};

static void add_table(struct text *seed, bool indexed, enum flaw flaw) {
    enum { INDEX_BYTES = 20, CIE_BYTES = 23, FAR = 1 << 29 };
    // A frame with rbp, a remembered state, then the expressions of a PLT and of a realigned stack.
    static const char program[] = "\x41\x0e\x10\x86\x02\x43\x0d\x06\x0a\x50\x0c\x07\x08\x41\x0b\x50"
                                  "\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22\x50"
                                  "\x0f\x03\x76\x78\x06\x10\x06\x02\x76\x00";
    size_t start = seed->length;
    if (indexed) {
        put(seed, 0x3b031b01, 4);
        put(seed, INDEX_BYTES - 4, 4);
        put(seed, flaw == INDEX_PAST_TABLE ? FAR : 1, 4);
        put(seed, CODE_OFFSET, 4);
        put(seed, flaw == INDEX_LEADS_OUT ? FAR : INDEX_BYTES + CIE_BYTES, 4);
    }
    put(seed, flaw == CIE_PAST_TABLE ? FAR : CIE_BYTES - 4, 4);
    put(seed, 0, 4);
    if (flaw == CONTEXT_AT_STACK_END)
        text_append(seed, "\1zRS\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1", CIE_BYTES - 8);
    else
        text_append(seed, "\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0", CIE_BYTES - 8);
    put(seed, flaw == FDE_PAST_TABLE ? FAR : 13 + sizeof program, 4);
    put(seed, flaw == CIE_BEFORE_TABLE ? FAR : CIE_BYTES + 4, 4);
    put(seed, CODE_OFFSET - (seed->length - start), 4);
    put(seed, CODE_BYTES / 2, 5);
    text_append(seed, program, sizeof program);
}

void make_seeds(seed_sink *offer) {
    // Where a context has its pc in the stack's last word, and the rest beyond.
    const uint64_t last_context =
        STACK_WORDS - 1 - MIN_OF(arch_register_offset(DWARF_PC) / 8, STACK_WORDS - 1);
    for (unsigned variant = 0; variant < 2 * FLAWS; variant++) {
        SCOPED_TEXT struct text seed = {0};
        enum flaw flaw = variant / 2;
        put(&seed, variant % 2, 1);
        put(&seed, CODE_WORD | 8 << 8, 2);
        put(&seed, STACK_WORD | (flaw == CONTEXT_AT_STACK_END ? 2 * last_context : 6) << 8, 2);
        for (uint64_t i = 2; i < STACK_WORDS; i++)
            put(&seed, i % 2 ? CODE_WORD | 5 * i << 8 : STACK_WORD | (2 * i + 4) << 8, 2);
        add_table(&seed, variant % 2 == AS_LIBRARY, flaw);
        offer(seed.bytes, seed.length);
    }
}
