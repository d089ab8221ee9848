#include "runtime/preload/attach.h"

#include "runtime/forks.h"
#include "runtime/hooks.h"
#include "runtime/libraries.h"
#include "runtime/preload/arming.h"
#include "runtime/preload/exports.h"
#include "runtime/preload/llvm_heap.h"
#include "runtime/programs.h"
#include "runtime/recorder.h"
#include "runtime/sampler.h"
#include "runtime/thread_locals.h"
#include "runtime/watch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK_OFFSET(member, offset)                                                               \
    _Static_assert(offsetof(struct built_unit, member) == (offset), #member)
CHECK_OFFSET(counts_thread, BUILT_COUNTS_THREAD);
CHECK_OFFSET(memory_thread, BUILT_MEMORY_THREAD);
CHECK_OFFSET(trace_thread, BUILT_TRACE_THREAD);
CHECK_OFFSET(contexts_thread, BUILT_CONTEXTS_THREAD);
CHECK_OFFSET(counter_offset, BUILT_COUNTER_OFFSET);
CHECK_OFFSET(step_base, BUILT_STEP_BASE);
CHECK_OFFSET(header_base, BUILT_HEADER_BASE);
CHECK_OFFSET(site_base, BUILT_SITE_BASE);
CHECK_OFFSET(enter, BUILT_ENTER);
CHECK_OFFSET(miss, BUILT_MISS);

// The first word on the stack is the number of arguments, and they follow it.
extern char **first_stack_word __asm__("__libc_stack_end");

// These two take the runtime's own calls of libc for faults.
__attribute__((weak, visibility("default"))) void thread_sanitizer(void) __asm__("__tsan_init");
__attribute__((weak, visibility("default"))) void memory_sanitizer(void) __asm__("__msan_init");

// A shell may have a getenv of its own, which does not work yet.
static const char *find_variable(const char *prefix) {
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, prefix, strlen(prefix)) == 0)
            return *variable + strlen(prefix);
    return NULL;
}

static bool is_linked; // into the program, and not preloaded

static const char *find_link(char value[PATH_MAX]) {
    struct dl_find_object own;
    if (_dl_find_object((void *)find_link, &own) != 0 ||
        strlen(own.dlfo_link_map->l_name) + sizeof ARENA_SUFFIX > PATH_MAX)
        return NULL;
    stpcpy(stpcpy(value, own.dlfo_link_map->l_name), ARENA_SUFFIX);
    char target[PATH_MAX / 16] = "";
    is_linked = readlink(value, target, sizeof target - 1) > 0;
    return is_linked ? memcpy(value, target, sizeof target) : NULL;
}

static struct arena *open_arena(void) {
    char room[PATH_MAX];
    const char *value = find_link(room);
    value = value ? value : find_variable(ARENA_VARIABLE "=");
    char *path = NULL;
    uint64_t id = value ? strtoull(value, &path, 16) : 0;
    int file = id ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    if (file < 0)
        return NULL;
    struct arena *arena = arena_attach(file, id);
    close(file);
    return arena;
}

// They belong to the program that this process ran before.
static void end_earlier_threads(struct arena *arena) {
    pid_t pid = recorder_pid();
    for (uint32_t i = 0; pid && i < arena->slot_count && i < MAX_THREADS; i++) {
        uint32_t live = SLOT_LIVE;
        if (arena->slots[i].state == live && arena->slots[i].pid == pid)
            atomic_compare_exchange_strong(&arena->slots[i].state, &live, SLOT_DONE);
    }
}

static struct built_unit *open_units[MAX_BUILT_UNITS];
static _Atomic size_t open_count;

static void close_gates(void) {
    struct dl_find_object found;
    arming_undo();
    for (size_t i = 0; i < open_count; i++)
        if (_dl_find_object(open_units[i], &found) == 0)
            open_units[i]->counts_thread = open_units[i]->memory_thread =
                open_units[i]->trace_thread = open_units[i]->contexts_thread = 0;
}

static bool has_early_code(void) {
    for (const Elf64_Dyn *entry = _r_debug.r_map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_PREINIT_ARRAYSZ && entry->d_un.d_val)
            return true;
    return false;
}

static void join(struct arena *arena) {
    if (arena->closed)
        return;
    programs_check_in(arena);
    if (thread_sanitizer || memory_sanitizer) {
        arena->sanitized_processes++;
        return;
    }
    if (recorder_start(arena) != 0) {
        arena->lost_processes++;
        return;
    }
    end_earlier_threads(arena);
    recorder_announce_process(0, first_stack_word + 1);
    (void)recorder_thread_number();
    forks_close_gates = close_gates;
    thread_locals_start();
    if (has_early_code())
        recorder_admit(BLIND_EARLY_CODE);
    // A library that is loaded later may have another unwinder, so this name is not exported.
    if (watch_start(stack_of_new_program()) && panic_hooks->real)
        interpose(panic_hooks->name, panic_hooks->replacement);
    sampler_begin_thread();
}

// The first call comes from a constructor, on the first thread.
bool preload_attach(void) {
    static bool tried;
    if (!tried) {
        tried = true;
        int saved = errno;
        exports_resolve();
        struct arena *arena = open_arena();
        if (arena)
            join(arena);
        errno = saved;
    }
    return recorder_arena;
}

__attribute__((constructor)) static void attach_early(void) {
    preload_attach();
}

void preload_reach_main(void) {
    if (!is_linked && !open_count)
        return;
    // The reader can now write what the profile says about the code, while the program runs.
    recorder_arena->code_is_final = true;
    arena_ring(recorder_arena);
}

static const struct unit_numbers *find_numbers(const struct built_unit *unit) {
    struct arena *arena = recorder_arena;
    // The reader must know of a fork before it adds the new file's variables.
    static pid_t settled;
    if (recorder_has_memory && settled != getpid())
        recorder_ask();
    settled = getpid();
    const struct unit_numbers *numbers = arena_built_unit(arena, unit->identity);
    bool is_new = numbers && !numbers->identity;
    library_note((uintptr_t)unit);
    library_await_reader((uintptr_t)unit, is_new ? &numbers->came_ahead : NULL);
    numbers = arena_built_unit(arena, unit->identity);
    if (numbers && !numbers->identity) {
        recorder_ask();
        numbers = arena_built_unit(arena, unit->identity);
    }
    return numbers && numbers->identity == unit->identity ? numbers : NULL;
}

void preload_expect_probes(uint32_t gates) {
    if (gates & GATE_MEMORY)
        exports_hook_heap();
    recorder_has_code |= gates != 0;
    recorder_has_memory |= !!(gates & GATE_MEMORY);
    recorder_enter();
}

static void open_gates(struct built_unit *unit, const struct unit_numbers *numbers) {
    unit->counter_offset = numbers->counter_base * sizeof(uint64_t);
    unit->step_base = (uint64_t)numbers->counter_base << (32 + STEP_BITS);
    unit->header_base = numbers->segment_base << 8;
    unit->site_base = numbers->site_base;
    preload_expect_probes(numbers->gates);
    if (numbers->gates & GATE_MEMORY) {
        thread_locals_add_file((uintptr_t)unit);
        llvm_heap_keep_all();
        sampler_start_sparse();
    }
    if (open_count < MAX_BUILT_UNITS) {
        open_units[open_count] = unit;
        open_count++;
    }
    atomic_thread_fence(memory_order_release);
    unit->counts_thread = numbers->gates & GATE_COUNTS ? recorder_thread_offset() : 0;
    unit->memory_thread = numbers->gates & GATE_MEMORY ? recorder_thread_offset() : 0;
    unit->trace_thread = numbers->gates & GATE_TRACE ? recorder_thread_offset() : 0;
    unit->contexts_thread = numbers->gates & GATE_CONTEXTS ? recorder_thread_offset() : 0;
    if ((numbers->gates & GATE_COUNTS) && !arming_arm_file(unit))
        recorder_admit(BLIND_UNWRITABLE_CODE);
}

EXPORTED void llscope_register_unit(struct built_unit *unit) {
    if (!preload_attach() || recorder_arena->closed)
        return;
    int saved = errno;
    const struct unit_numbers *numbers = find_numbers(unit);
    if (numbers)
        open_gates(unit, numbers);
    else
        recorder_arena->unknown_units++;
    errno = saved;
}
