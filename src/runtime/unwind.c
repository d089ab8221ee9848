#include "runtime/unwind.h"

#include "arch/arch.h"
#include "arch/stubs.h"
#include "runtime/jit_code.h"
#include "runtime/library_rules.h"
#include "runtime/recorder.h"
#include "runtime/rule_cache.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_STACK_CHANGES = 256 };

// The kernel reads the new mask before it rejects the invalid operation.
bool kernel_can_read(uintptr_t address) {
    int saved = errno;
    bool readable = address >= SYSTEM_PAGE &&
                    syscall(SYS_rt_sigprocmask, -1, address, NULL, 8) != 0 && errno == EINVAL;
    errno = saved;
    return readable;
}

static void add_readable_page(struct unwind_cursor *cursor, uintptr_t page) {
    bool adjoins = page <= cursor->readable_high && page + SYSTEM_PAGE >= cursor->readable_low;
    if (!adjoins || page < cursor->readable_low)
        cursor->readable_low = page;
    if (!adjoins || page + SYSTEM_PAGE > cursor->readable_high)
        cursor->readable_high = page + SYSTEM_PAGE;
}

__attribute__((no_sanitize("address"))) static bool read_word(void *user, uintptr_t address,
                                                              uintptr_t *value) {
    struct unwind_cursor *cursor = user;
    if (address % sizeof *value)
        return false;
    if (address < cursor->readable_low || address >= cursor->readable_high) {
        if (!kernel_can_read(address))
            return false;
        add_readable_page(cursor, address & ~(uintptr_t)(SYSTEM_PAGE - 1));
    }
    *value = *(const uintptr_t *)address;
    return true;
}

extern void *stack_end __asm__("__libc_stack_end");

// The thread's own stack ends at its thread pointer, or for the first thread where the C library
// says. Each page below that is tried once, down to the guard.
static void find_readable(struct unwind_cursor *cursor, uintptr_t here) {
    enum { DEEPEST = 256 << 20 };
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
        known.low = top & ~(uintptr_t)(SYSTEM_PAGE - 1);
        known.high = top;
    }
    while (here < known.low && known.high - here < DEEPEST && !known.at_guard) {
        uintptr_t page = known.low - SYSTEM_PAGE;
        known.at_guard = !kernel_can_read(page);
        known.low = known.at_guard ? page + SYSTEM_PAGE : page;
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

static const int index_in_context[DWARF_REGISTERS] = {
    REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
    REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};

static int32_t offset_in_context(int index) {
    return (int32_t)(offsetof(ucontext_t, uc_mcontext.gregs) + (size_t)index * sizeof(greg_t));
}

// A return address may lie past the end of its function.
static uintptr_t instruction_of(uintptr_t pc, bool interrupted) {
    return interrupted ? pc : pc - 1;
}

struct search {
    struct unwind_cursor *cursor;
    const struct frame_registers *frame;
    uint32_t wanted;
    struct frame_registers *caller;
};

static void follow(void *user, const struct frame_rule *rule) {
    const struct search *search = user;
    frame_find_caller(rule, search->frame, (struct frame_memory){read_word, search->cursor},
                      search->wanted, search->caller);
}

static enum stub stub_at(uintptr_t pc) {
    struct unwind_cursor code = {0};
    uintptr_t words[STUB_BYTES / 8 + 1];
    size_t count = 0;
    while (count < sizeof words / 8 && read_word(&code, pc - pc % 8 + 8 * count, &words[count]))
        count++;
    return count ? stub_of((const uint8_t *)words + pc % 8, 8 * count - pc % 8) : STUB_NONE;
}

// For code that has no table: a signal's return outside glibc, lld's PLT, and no code at all.
static bool imply_rule(const struct search *search, struct frame_rule *rule) {
    uintptr_t pc = search->frame->values[DWARF_RIP];
    bool interrupted = search->frame->interrupted;
    enum stub stub = stub_at(pc);
    *rule = (struct frame_rule){.cfa = {RULE_IS_REGISTER, DWARF_RSP},
                                .signal_frame = stub == STUB_SIGNAL_RETURN};
    for (size_t i = 0; rule->signal_frame && i < DWARF_REGISTERS; i++)
        rule->registers[i] =
            (struct value_rule){RULE_AT_CFA, .offset = offset_in_context(index_in_context[i])};
    if (rule->signal_frame)
        return true;
    rule->cfa_offset = 8;
    rule->registers[DWARF_RIP] = (struct value_rule){RULE_AT_CFA, .offset = -8};
    // The jump in a PLT's header comes after pushes, and is not aligned.
    return interrupted &&
           (pc == search->cursor->fault_address || (stub == STUB_JUMP && pc % 8 == 0));
}

// Every trace of a thread ends at the same address, in the C library or the program's start.
static _Thread_local uintptr_t outermost_address __attribute__((tls_model("initial-exec"))) =
    UINTPTR_MAX;

// False when there is no rule. A host may keep JIT code in a buffer within a library.
static bool find_caller(struct search search) {
    uintptr_t address = instruction_of(search.frame->values[DWARF_RIP], search.frame->interrupted);
    struct frame_rule rule;
    if (library_rule_at(address, &rule)) {
        if (rule.registers[DWARF_RIP].kind == RULE_UNDEFINED)
            outermost_address = address;
    } else if (jit_code_with_rule(address, follow, &search)) {
        return true;
    } else if (!imply_rule(&search, &rule)) {
        return false;
    }
    follow(&search, &rule);
    return true;
}

static bool has_pc_and_sp(const struct frame_registers *frame) {
    const uint32_t needed = 1 << DWARF_RIP | 1 << DWARF_RSP;
    return (frame->known & needed) == needed;
}

// Brings `whole` up to the cursor, through the frames that were unwound in brief.
static bool catch_up(struct unwind_cursor *cursor) {
    struct frame_registers *whole = &cursor->whole;
    while (has_pc_and_sp(whole) &&
           (whole->values[DWARF_RSP] != cursor->sp || whole->values[DWARF_RIP] != cursor->pc)) {
        struct frame_registers caller;
        bool on_course =
            find_caller((struct search){cursor, whole, FRAME_ALL, &caller}) &&
            !caller.interrupted && caller.values[DWARF_RSP] <= cursor->sp &&
            (whole->interrupted || caller.values[DWARF_RSP] > whole->values[DWARF_RSP]);
        *whole = on_course ? caller : (struct frame_registers){0};
    }
    return has_pc_and_sp(whole);
}

static bool find_links(struct unwind_cursor *cursor, struct frame_registers *caller) {
    struct frame_registers links = {
        {[DWARF_RIP] = cursor->pc, [DWARF_RSP] = cursor->sp, [DWARF_RBP] = cursor->bp},
        FRAME_LINKS};
    struct search search = {cursor, cursor->interrupted ? &cursor->whole : &links, FRAME_LINKS,
                            caller};
    if (!find_caller(search))
        return false;
    cursor->outermost =
        !caller->interrupted && caller->known >> DWARF_RIP && !caller->values[DWARF_RIP];
    if (cursor->outermost)
        return false;
    search.frame = &cursor->whole;
    if ((caller->known & FRAME_LINKS) != FRAME_LINKS && !cursor->interrupted && catch_up(cursor))
        find_caller(search);
    return has_pc_and_sp(caller);
}

static void move_to(struct unwind_cursor *cursor, const struct frame_registers *frame) {
    cursor->pc = frame->values[DWARF_RIP];
    cursor->sp = frame->values[DWARF_RSP];
    cursor->bp = frame->known & 1 << DWARF_RBP ? frame->values[DWARF_RBP] : 0;
    cursor->interrupted = frame->interrupted;
    if (frame->interrupted)
        cursor->whole = *frame;
}

static bool unwind_fully(struct unwind_cursor *cursor) {
    struct frame_registers caller;
    if (!find_links(cursor, &caller))
        return false;
    // Callers lie further up the stack, so that a damaged one cannot lead in a circle. But a
    // handler may have a stack of its own, and a signal may come in the middle of a longjmp.
    bool may_change = cursor->interrupted || caller.interrupted;
    if (caller.values[DWARF_RSP] <= cursor->sp &&
        (!may_change || cursor->stack_changes++ >= MOST_STACK_CHANGES))
        return false;
    if (caller.interrupted)
        read_word(cursor, cursor->sp + (uintptr_t)offset_in_context(REG_CR2),
                  &cursor->fault_address);
    move_to(cursor, &caller);
    if (may_change && (cursor->sp >= cursor->readable_high || cursor->sp < cursor->readable_low))
        find_readable_if_stack(cursor);
    return true;
}

static bool unwind_briefly(struct unwind_cursor *cursor, struct short_rule rule) {
    uintptr_t cfa = (rule.from_rbp ? cursor->bp : cursor->sp) + rule.cfa_bytes;
    uintptr_t pc = 0;
    uintptr_t bp = cursor->bp;
    if (cfa <= cursor->sp || !read_word(cursor, cfa - 8, &pc) ||
        (rule.rbp_bytes && !read_word(cursor, cfa - rule.rbp_bytes, &bp)))
        return false;
    cursor->pc = pc;
    cursor->sp = cfa;
    cursor->bp = bp;
    cursor->interrupted = false;
    cursor->outermost = !pc;
    return pc != 0;
}

// The return address that makecontext puts at the base of a fiber's stack.
static uintptr_t fiber_return = UINTPTR_MAX;

__attribute__((constructor)) static void find_fiber_return(void) {
    uintptr_t stack[16];
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, find_fiber_return, 0);
    fiber_return = *(const uintptr_t *)context.uc_mcontext.gregs[REG_RSP];
}

bool unwind_to_caller(struct unwind_cursor *cursor) {
    uintptr_t address = instruction_of(cursor->pc, cursor->interrupted);
    cursor->outermost = address == outermost_address || cursor->pc == fiber_return;
    if (cursor->outermost)
        return false;
    struct short_rule brief = rule_cache_find(address);
    return brief.cfa_bytes ? unwind_briefly(cursor, brief) : unwind_fully(cursor);
}

void unwind_from_context(struct unwind_cursor *cursor, const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    struct frame_registers frame = {.known = FRAME_ALL, .interrupted = true};
    for (size_t i = 0; i < DWARF_REGISTERS; i++)
        frame.values[i] = (uintptr_t)registers[index_in_context[i]];
    *cursor = (struct unwind_cursor){.fault_address = (uintptr_t)registers[REG_CR2]};
    move_to(cursor, &frame);
    find_readable_if_stack(cursor);
}

__attribute__((no_sanitize("address"))) void unwind_start_in_caller(struct unwind_cursor *cursor,
                                                                    const void *frame_address) {
    const uintptr_t *frame = frame_address;
    uintptr_t here = (uintptr_t)frame;
    cursor->pc = frame[1];
    cursor->sp = here + 2 * sizeof *frame;
    cursor->bp = frame[0];
    cursor->readable_low = here;
    cursor->readable_high = (here | (SYSTEM_PAGE - 1)) + 1;
    cursor->fault_address = cursor->stack_changes = 0;
    cursor->interrupted = cursor->outermost = false;
    find_readable(cursor, here);
}
