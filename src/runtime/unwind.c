#include "runtime/unwind.h"

#include "arch/arch.h"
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

// Each page below the end of the thread's own stack is tried once, down to the guard.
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
        uintptr_t top = gettid() == getpid() ? (uintptr_t)stack_end : arch_thread_stack_end();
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

// A return address may lie past the end of its function.
static uintptr_t instruction_of(uintptr_t pc, bool interrupted) {
    return interrupted ? pc : pc - 1;
}

struct search {
    struct unwind_cursor *cursor;
    const struct frame_registers *frame;
    uint64_t wanted;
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

// The handler has returned, which leaves the stack pointer at the kernel's frame.
static bool imply_signal_rule(enum stub stub, struct frame_rule *rule) {
    if (stub != STUB_SIGNAL_RETURN)
        return false;
    *rule = (struct frame_rule){.cfa = {RULE_IS_REGISTER, DWARF_SP}, .signal_frame = true};
    for (size_t i = 0; i < DWARF_REGISTERS; i++)
        rule->registers[i] = (struct value_rule){
            RULE_AT_CFA, .offset = (int32_t)(SIGNAL_CONTEXT_OFFSET + arch_register_offset(i))};
    return true;
}

static bool imply_rule(const struct search *search, struct frame_rule *rule) {
    uintptr_t pc = search->frame->values[DWARF_PC];
    enum stub stub = stub_at(pc);
    return imply_signal_rule(stub, rule) ||
           arch_imply_rule(pc, stub, search->frame->interrupted,
                           pc == search->cursor->fault_address, rule);
}

// Every trace of a thread ends at the same address, in the C library or the program's start.
static _Thread_local uintptr_t outermost_address __attribute__((tls_model("initial-exec"))) =
    UINTPTR_MAX;

// False when there is no rule. A host may keep JIT code in a buffer within a library.
static bool find_caller(struct search search) {
    uintptr_t address = instruction_of(search.frame->values[DWARF_PC], search.frame->interrupted);
    struct frame_rule rule;
    if (library_rule_at(address, &rule)) {
        if (rule.registers[DWARF_PC].kind == RULE_UNDEFINED)
            outermost_address = address;
        // The tables of some kernels' stubs lead past the function that was interrupted.
        if (rule.signal_frame && rule.registers[DWARF_SP].kind == RULE_UNSPECIFIED)
            imply_signal_rule(stub_at(search.frame->values[DWARF_PC]), &rule);
    } else if (jit_code_with_rule(address, follow, &search)) {
        return true;
    } else if (!imply_rule(&search, &rule)) {
        return false;
    }
    follow(&search, &rule);
    return true;
}

static bool has_pc_and_sp(const struct frame_registers *frame) {
    const uint64_t needed = FRAME_BIT(DWARF_PC) | FRAME_BIT(DWARF_SP);
    return (frame->known & needed) == needed;
}

// Brings `whole` up to the cursor, through the frames that were unwound in brief.
static bool catch_up(struct unwind_cursor *cursor) {
    struct frame_registers *whole = &cursor->whole;
    while (has_pc_and_sp(whole) &&
           (whole->values[DWARF_SP] != cursor->sp || whole->values[DWARF_PC] != cursor->pc)) {
        struct frame_registers caller;
        bool on_course = find_caller((struct search){cursor, whole, FRAME_ALL, &caller}) &&
                         !caller.interrupted && caller.values[DWARF_SP] <= cursor->sp &&
                         (whole->interrupted || caller.values[DWARF_SP] > whole->values[DWARF_SP]);
        *whole = on_course ? caller : (struct frame_registers){0};
    }
    return has_pc_and_sp(whole);
}

static bool find_links(struct unwind_cursor *cursor, struct frame_registers *caller) {
    struct frame_registers links = {
        {[DWARF_PC] = cursor->pc, [DWARF_SP] = cursor->sp, [DWARF_FP] = cursor->fp}, FRAME_LINKS};
    struct search search = {cursor, cursor->interrupted ? &cursor->whole : &links, FRAME_LINKS,
                            caller};
    if (!find_caller(search))
        return false;
    cursor->outermost =
        !caller->interrupted && (caller->known & FRAME_BIT(DWARF_PC)) && !caller->values[DWARF_PC];
    if (cursor->outermost)
        return false;
    search.frame = &cursor->whole;
    if ((caller->known & FRAME_LINKS) != FRAME_LINKS && !cursor->interrupted && catch_up(cursor))
        find_caller(search);
    return has_pc_and_sp(caller);
}

static void move_to(struct unwind_cursor *cursor, const struct frame_registers *frame) {
    cursor->pc = frame->values[DWARF_PC];
    cursor->sp = frame->values[DWARF_SP];
    cursor->fp = frame->known & FRAME_BIT(DWARF_FP) ? frame->values[DWARF_FP] : 0;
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
    if (caller.values[DWARF_SP] <= cursor->sp &&
        (!may_change || cursor->stack_changes++ >= MOST_STACK_CHANGES))
        return false;
    if (caller.interrupted)
        read_word(cursor, cursor->sp + SIGNAL_CONTEXT_OFFSET + arch_fault_address_offset(),
                  &cursor->fault_address);
    move_to(cursor, &caller);
    if (may_change && (cursor->sp >= cursor->readable_high || cursor->sp < cursor->readable_low))
        find_readable_if_stack(cursor);
    return true;
}

static bool unwind_briefly(struct unwind_cursor *cursor, struct short_rule rule) {
    uintptr_t cfa = (rule.from_fp ? cursor->fp : cursor->sp) + rule.cfa_bytes;
    uintptr_t pc = 0;
    uintptr_t fp = cursor->fp;
    if (cfa <= cursor->sp || !read_word(cursor, cfa - rule.pc_bytes, &pc) ||
        (rule.fp_bytes && !read_word(cursor, cfa - rule.fp_bytes, &fp)))
        return false;
    cursor->pc = arch_unsigned(pc);
    cursor->sp = cfa;
    cursor->fp = fp;
    cursor->interrupted = false;
    cursor->outermost = !pc;
    return pc != 0;
}

uintptr_t unwind_fiber_return = UINTPTR_MAX;

__attribute__((constructor)) static void find_fiber_return(void) {
    uintptr_t stack[16];
    ucontext_t context = {.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack}};
    makecontext(&context, find_fiber_return, 0);
    unwind_fiber_return = arch_fiber_return(&context, find_fiber_return);
}

bool unwind_to_caller(struct unwind_cursor *cursor) {
    uintptr_t address = instruction_of(cursor->pc, cursor->interrupted);
    cursor->outermost = address == outermost_address || cursor->pc == unwind_fiber_return;
    if (cursor->outermost)
        return false;
    struct short_rule brief = rule_cache_find(address);
    return brief.cfa_bytes ? unwind_briefly(cursor, brief) : unwind_fully(cursor);
}

void unwind_from_context(struct unwind_cursor *cursor, const ucontext_t *context) {
    const void *fault_address = (const char *)context + arch_fault_address_offset();
    struct frame_registers frame = {.known = FRAME_ALL, .interrupted = true};
    for (size_t i = 0; i < DWARF_REGISTERS; i++)
        frame.values[i] = context_register(context, i);
    *cursor = (struct unwind_cursor){.fault_address = *(const uintptr_t *)fault_address};
    move_to(cursor, &frame);
    find_readable_if_stack(cursor);
}

// From where the registers were stored, out to the first frame that lies above the address.
static void unwind_beyond(struct unwind_cursor *cursor, uintptr_t address, uintptr_t expected_pc) {
    move_to(cursor, &cursor->whole);
    while (cursor->sp <= address && unwind_to_caller(cursor))
        continue;
    if (cursor->pc != expected_pc)
        *cursor = (struct unwind_cursor){expected_pc};
}

void unwind_start_in_caller(struct unwind_cursor *cursor, const void *frame_address) {
    struct frame_links caller = arch_caller_of(frame_address);
    uintptr_t here = caller.sp ? (uintptr_t)frame_address : cursor->whole.values[DWARF_SP];
    cursor->pc = caller.pc;
    cursor->sp = caller.sp;
    cursor->fp = caller.fp;
    cursor->readable_low = here;
    cursor->readable_high = (here | (SYSTEM_PAGE - 1)) + 1;
    cursor->fault_address = cursor->stack_changes = 0;
    cursor->interrupted = cursor->outermost = false;
    find_readable(cursor, here);
    if (!caller.sp)
        unwind_beyond(cursor, (uintptr_t)frame_address, caller.pc);
}
