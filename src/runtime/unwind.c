#include "runtime/unwind.h"

#include "runtime/jit_code.h"
#include "runtime/recorder.h"
#include "runtime/rule_cache.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// The libraries that came with the program. Others can be unloaded, so their rules are not cached.
enum { MOST_PERMANENT = 512 };
static const struct link_map *permanent[MOST_PERMANENT];

// The loader lists those first, itself among them. If it lists llscope before itself, llscope came
// with the program, and nothing has been loaded since.
__attribute__((constructor)) static void find_permanent_libraries(void) {
    struct dl_find_object own;
    bool came_along = false;
    if (_dl_find_object((void *)find_permanent_libraries, &own) != 0)
        return;
    size_t count = 0;
    for (const struct link_map *map = _r_debug.r_map; map && count + 1 < MOST_PERMANENT;
         map = map->l_next) {
        permanent[count++] = map;
        came_along |= map == own.dlfo_link_map;
        if (map->l_addr == _r_debug.r_ldbase && !came_along)
            break;
    }
}

static bool library_rule(void *header, uintptr_t address, struct frame_rule *rule) {
    // Where a program has gaps between its segments, the loader knows each by itself.
    struct dl_find_object around;
    if (!header || _dl_find_object(header, &around) != 0)
        return false;
    struct cfi_span table = {around.dlfo_map_start,
                             (uintptr_t)around.dlfo_map_end - (uintptr_t)around.dlfo_map_start};
    return cfi_rule_at(table, cfi_search_header(table, header, address), address, rule);
}

static bool find_rule(uintptr_t address, struct frame_rule *rule) {
    struct dl_find_object library;
    if (_dl_find_object((void *)address, &library) != 0)
        return jit_code_rule(address, rule);
    // A host may keep JIT code in a buffer of its own.
    if (!library_rule(library.dlfo_eh_frame, address, rule))
        return jit_code_rule(address, rule);
    for (const struct link_map **map = permanent; *map; map++)
        if (*map == library.dlfo_link_map)
            rule_cache_add(address, rule);
    return true;
}

// The kernel reads the new mask before it rejects the invalid operation.
bool kernel_can_read(uintptr_t address) {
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

extern void *stack_end __asm__("__libc_stack_end");

// The thread's own stack ends at its thread pointer, or for the first thread where the C library
// says. Each page below that is tried once, down to the guard.
static void find_readable(struct unwind_cursor *cursor, uintptr_t here) {
    enum { PAGE = 4096, DEEPEST = 256 << 20 };
    static _Thread_local struct {
        uintptr_t low, high;
        bool at_guard;
    } known __attribute__((tls_model("initial-exec")));
    if (here >= this_thread.stack_low && here < this_thread.stack_high) {
        cursor->readable_low = here;
        cursor->readable_high = this_thread.stack_high;
        return;
    }
    if (!known.high) {
        uintptr_t top = (uintptr_t)(gettid() == getpid() ? stack_end : __builtin_thread_pointer());
        known.low = top & ~(uintptr_t)(PAGE - 1);
        known.high = top;
    }
    while (here < known.low && known.high - here < DEEPEST && !known.at_guard) {
        uintptr_t page = known.low - PAGE;
        known.at_guard = !kernel_can_read(page);
        known.low = known.at_guard ? page + PAGE : page;
    }
    if (here >= known.low && here < known.high) {
        cursor->readable_low = here;
        cursor->readable_high = known.high;
    }
}

// After an overflow, the stack pointer is not in the stack.
static void find_readable_if_stack(struct unwind_cursor *cursor) {
    static _Thread_local uintptr_t proven_depth __attribute__((tls_model("initial-exec")));
    uintptr_t here = cursor->sp & ~(uintptr_t)7;
    bool on_own_stack = here >= this_thread.stack_low && here < this_thread.stack_high;
    if (!(on_own_stack && this_thread.stack_high - here <= proven_depth) && !kernel_can_read(here))
        return;
    if (on_own_stack && this_thread.stack_high - here > proven_depth)
        proven_depth = this_thread.stack_high - here;
    find_readable(cursor, here);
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
        !read_word(cursor, registers + (NGREG - 1) * sizeof(greg_t), &ignored))
        return false;
    take_registers(cursor, (const greg_t *)registers);
    // The handler may have had a stack of its own.
    if (cursor->sp >= cursor->readable_high || cursor->sp < cursor->readable_low)
        find_readable_if_stack(cursor);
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

// Every trace of a thread ends at the same address, in the C library or the program's start.
static _Thread_local uintptr_t outermost_address __attribute__((tls_model("initial-exec"))) =
    UINTPTR_MAX;

static void note_if_outermost(uintptr_t address, const struct frame_rule *rule) {
    struct dl_find_object library;
    if (rule->rip.rule == RULE_UNDEFINED && _dl_find_object((void *)address, &library) == 0)
        outermost_address = address;
}

bool unwind_step(struct unwind_cursor *cursor) {
    // A return address may lie past the end of its function.
    uintptr_t address = cursor->registers ? cursor->pc : cursor->pc - 1;
    struct short_rule brief = rule_cache_find(address);
    struct frame_rule rule;
    if (brief.cfa_bytes)
        rule = short_rule_expand(brief);
    else if (address == outermost_address)
        return !(cursor->outermost = true);
    else if (find_rule(address, &rule))
        note_if_outermost(address, &rule);
    else if (cursor->registers && (uintptr_t)cursor->registers[REG_CR2] == address)
        rule = short_rule_expand((struct short_rule){8}); // a call to where there is no code
    else
        return false;
    return apply(cursor, &rule);
}

void unwind_from_context(struct unwind_cursor *cursor, const ucontext_t *context) {
    *cursor = (struct unwind_cursor){0};
    take_registers(cursor, context->uc_mcontext.gregs);
    find_readable_if_stack(cursor);
}

__attribute__((no_sanitize("address"))) void unwind_from_frame(struct unwind_cursor *cursor,
                                                               const void *frame_address) {
    const uintptr_t *frame = frame_address;
    uintptr_t here = (uintptr_t)frame;
    *cursor = (struct unwind_cursor){.pc = frame[1],
                                     .sp = here + 2 * sizeof *frame,
                                     .bp = frame[0],
                                     .readable_low = here,
                                     .readable_high = (here | 4095) + 1};
    find_readable(cursor, here);
}
