#include "runtime/unwind.h"

#include "runtime/cfi.h"
#include "runtime/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct jit_code {
    struct jit_code *_Atomic next;
    uintptr_t key;
    size_t count;
    struct fde_range functions[]; // sorted
};

static struct jit_code *_Atomic jit_codes;
static pthread_mutex_t jit_codes_lock = PTHREAD_MUTEX_INITIALIZER; // among writers only
static _Atomic uint32_t jit_code_readers;

// The usual rule fits in one word with its address, so the cache needs no lock.
enum { CACHE_BITS = 13, TAG_SHIFT = 28 };
static _Atomic uint64_t rule_cache[1 << CACHE_BITS];

struct short_rule {
    uint32_t cfa_words : 19, rbp_words : 8, from_rbp : 1;
};

static int by_start(const void *a, const void *b) {
    uintptr_t first = ((const struct fde_range *)a)->start;
    uintptr_t second = ((const struct fde_range *)b)->start;
    return (first > second) - (first < second);
}

bool unwind_add_code(const void *eh_frame, size_t size, uintptr_t key) {
    const uint8_t *end = (const uint8_t *)eh_frame + size;
    struct fde_range range;
    size_t count = 0;
    for (const uint8_t *at = eh_frame; cfi_next_fde(&at, end, &range);)
        count++;
    if (!count)
        return true;
    struct jit_code *code = calloc(1, sizeof *code + count * sizeof range);
    if (!code)
        return false;
    code->key = key;
    for (const uint8_t *at = eh_frame; cfi_next_fde(&at, end, &range);)
        code->functions[code->count++] = range;
    qsort(code->functions, count, sizeof range, by_start);
    pthread_mutex_lock(&jit_codes_lock);
    code->next = jit_codes;
    jit_codes = code;
    pthread_mutex_unlock(&jit_codes_lock);
    return true;
}

void unwind_move_code(uintptr_t key, uintptr_t new_key) {
    bool removed = false;
    pthread_mutex_lock(&jit_codes_lock);
    for (struct jit_code *_Atomic *link = &jit_codes; *link;) {
        struct jit_code *code = *link;
        if (code->key == key)
            code->key = new_key;
        if (code->key) {
            link = &code->next;
            continue;
        }
        *link = code->next;
        while (jit_code_readers)
            sched_yield();
        free(code);
        removed = true;
    }
    for (size_t i = 0; removed && i < 1 << CACHE_BITS; i++)
        atomic_store_explicit(&rule_cache[i], 0, memory_order_relaxed);
    pthread_mutex_unlock(&jit_codes_lock);
}

static const uint8_t *find_jit_fde(uintptr_t address) {
    for (const struct jit_code *code = jit_codes; code; code = code->next) {
        for (size_t low = 0, high = code->count; low < high;) {
            const struct fde_range *middle = &code->functions[(low + high) / 2];
            if (address < middle->start)
                high = (low + high) / 2;
            else if (address >= middle->end)
                low = (low + high) / 2 + 1;
            else
                return middle->fde;
        }
    }
    return NULL;
}

static bool find_rule(uintptr_t address, struct frame_rule *rule) {
    struct dl_find_object library;
    if (_dl_find_object((void *)address, &library) == 0) {
        const uint8_t *header = library.dlfo_eh_frame;
        const uint8_t *fde = header ? cfi_search_header(header, address) : NULL;
        return fde && cfi_rule_at(fde, address, rule);
    }
    jit_code_readers++;
    const uint8_t *fde = find_jit_fde(address);
    bool found = fde && cfi_rule_at(fde, address, rule);
    jit_code_readers--;
    return found;
}

// The kernel reads the new mask before it rejects the invalid operation.
static bool kernel_can_read(uintptr_t address) {
    int saved = errno;
    bool readable = address >= 4096 && syscall(SYS_rt_sigprocmask, -1, address, NULL, 8) != 0 &&
                    errno == EINVAL;
    errno = saved;
    return readable;
}

__attribute__((no_sanitize("address"))) static bool read_word(struct unwind_cursor *cursor,
                                                              uintptr_t address, uintptr_t *value) {
    if (address % sizeof *value)
        return false;
    if (address < cursor->readable_low || address >= cursor->readable_high) {
        if (!kernel_can_read(address))
            return false;
        cursor->readable_low = address & ~(uintptr_t)4095;
        cursor->readable_high = cursor->readable_low + 4096;
    }
    *value = *(const uintptr_t *)address;
    return true;
}

static bool read_register(const struct unwind_cursor *cursor, uint32_t number, uintptr_t *value) {
    static const int in_context[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                     REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    if (number == DWARF_RSP || number == DWARF_RBP)
        *value = number == DWARF_RSP ? cursor->sp : cursor->bp;
    else if (cursor->registers && number <= DWARF_RIP)
        *value = (uintptr_t)cursor->registers[in_context[number]];
    else
        return false;
    return true;
}

static bool recover(struct unwind_cursor *cursor, struct saved_register saved, uintptr_t cfa,
                    uintptr_t *value) {
    switch (saved.rule) {
    case RULE_AT_REGISTER:
        return read_register(cursor, saved.base, &cfa) &&
               read_word(cursor, cfa + (uintptr_t)saved.offset, value);
    case RULE_AT_CFA:
        return read_word(cursor, cfa + (uintptr_t)saved.offset, value);
    case RULE_IN_REGISTER:
        return read_register(cursor, saved.base, value);
    default:
        return false;
    }
}

static void take_registers(struct unwind_cursor *cursor, const greg_t *registers) {
    cursor->registers = registers;
    cursor->pc = (uintptr_t)registers[REG_RIP];
    cursor->sp = (uintptr_t)registers[REG_RSP];
    cursor->bp = (uintptr_t)registers[REG_RBP];
}

static bool step_out_of_handler(struct unwind_cursor *cursor) {
    uintptr_t registers = cursor->sp + offsetof(ucontext_t, uc_mcontext.gregs);
    uintptr_t ignored = 0;
    if (!read_word(cursor, registers, &ignored) ||
        !read_word(cursor, registers + REG_RIP * sizeof(greg_t), &ignored))
        return false;
    take_registers(cursor, (const greg_t *)registers);
    return true;
}

static bool apply(struct unwind_cursor *cursor, const struct frame_rule *rule) {
    if (rule->signal_frame)
        return step_out_of_handler(cursor);
    cursor->outermost = rule->rip.rule == RULE_UNDEFINED;
    uintptr_t cfa = 0;
    if (rule->cfa == CFA_UNKNOWN || !read_register(cursor, rule->cfa_register, &cfa))
        return false;
    cfa += (uintptr_t)rule->cfa_offset;
    if (rule->cfa == CFA_PLT && cursor->pc % 16 >= 11)
        cfa += 8;
    if (rule->cfa == CFA_LOADED && !read_word(cursor, cfa, &cfa))
        return false;
    uintptr_t pc = 0;
    uintptr_t bp = cursor->bp;
    // Each step must move up the stack, so that a damaged one cannot lead in a circle.
    bool moved = cfa > cursor->sp || (cursor->registers && cfa == cursor->sp);
    if (!moved || !recover(cursor, rule->rip, cfa, &pc) ||
        (rule->rbp.rule != RULE_SAME && !recover(cursor, rule->rbp, cfa, &bp)))
        return false;
    cursor->pc = pc;
    cursor->sp = cfa;
    cursor->bp = bp;
    cursor->registers = NULL;
    cursor->outermost = !pc;
    return pc != 0;
}

static struct frame_rule expand(struct short_rule rule) {
    return (struct frame_rule){
        .cfa_register = rule.from_rbp ? DWARF_RBP : DWARF_RSP,
        .cfa_offset = rule.cfa_words * 8L,
        .rbp = {rule.rbp_words ? RULE_AT_CFA : RULE_SAME, 0, rule.rbp_words * -8L},
        .rip = {RULE_AT_CFA, 0, -8},
    };
}

static bool same_place(struct saved_register a, struct saved_register b) {
    return a.rule == b.rule && a.offset == b.offset;
}

static void remember(uintptr_t address, const struct frame_rule *rule) {
    struct short_rule brief = {(uint32_t)(rule->cfa_offset / 8) & 0x7ffff,
                               (uint32_t)(rule->rbp.offset / -8) & 0xff,
                               rule->cfa_register == DWARF_RBP};
    struct frame_rule again = expand(brief);
    if (rule->signal_frame || rule->cfa != again.cfa || rule->cfa_register != again.cfa_register ||
        rule->cfa_offset != again.cfa_offset || !same_place(rule->rbp, again.rbp) ||
        !same_place(rule->rip, again.rip))
        return;
    uint64_t word = (address >> CACHE_BITS) << TAG_SHIFT | (uint64_t)brief.cfa_words << 9 |
                    (uint64_t)brief.rbp_words << 1 | brief.from_rbp;
    atomic_store_explicit(&rule_cache[address % (1 << CACHE_BITS)], word, memory_order_relaxed);
}

bool unwind_step(struct unwind_cursor *cursor) {
    // A return address may lie past the end of its function.
    uintptr_t address = cursor->registers ? cursor->pc : cursor->pc - 1;
    uint64_t word =
        atomic_load_explicit(&rule_cache[address % (1 << CACHE_BITS)], memory_order_relaxed);
    struct frame_rule rule;
    if (word && word >> TAG_SHIFT == address >> CACHE_BITS)
        rule = expand((struct short_rule){word >> 9 & 0x7ffff, word >> 1 & 0xff, word & 1});
    else if (find_rule(address, &rule))
        remember(address, &rule);
    else if (cursor->registers && (uintptr_t)cursor->registers[REG_CR2] == address)
        rule = expand((struct short_rule){.cfa_words = 1}); // a call to where there is no code
    else
        return false;
    return apply(cursor, &rule);
}

void unwind_from_context(struct unwind_cursor *cursor, const ucontext_t *context) {
    *cursor = (struct unwind_cursor){0};
    take_registers(cursor, context->uc_mcontext.gregs);
}

__attribute__((no_sanitize("address"))) void unwind_from_frame(struct unwind_cursor *cursor,
                                                               const void *frame_address) {
    const uintptr_t *frame = frame_address;
    uintptr_t here = (uintptr_t)frame;
    bool on_own_stack = here >= this_thread.stack_low && here < this_thread.stack_high;
    *cursor = (struct unwind_cursor){
        .pc = frame[1],
        .sp = here + 2 * sizeof *frame,
        .bp = frame[0],
        .readable_low = here,
        .readable_high = on_own_stack ? this_thread.stack_high : (here | 4095) + 1,
    };
}
