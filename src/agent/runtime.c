// All that jit/ uses of the runtime. The agent is linked without a runtime of its own, so that
// these lead to the preloaded one, and any other use is an error of the link.
#include "agent/agent.h"

#include "jit/hook_lists.h"
#include "runtime/libraries.h"
#include "runtime/recorder.h"

int32_t recorder_thread_offset(void) {
    return services.recorder_thread_offset();
}

struct record *recorder_new_record_in(struct arena *arena, enum record_kind kind, uint64_t size) {
    (void)arena;
    return services.recorder_new_record(kind, size);
}

void recorder_ask(void) {
    services.recorder_ask();
}

struct jit_code *jit_code_add(struct jit_layout layout, uint64_t *epoch) {
    return services.jit_code_add(layout, epoch);
}

uint64_t jit_code_remove(struct jit_code *code) {
    return services.jit_code_remove(code);
}

bool cfi_next_fde(struct cfi_span table, const uint8_t **at, struct fde_range *range) {
    return services.cfi_next_fde(table, at, range);
}

bool cfi_programs(struct cfi_span table, const uint8_t *fde, struct cfi_span programs[2]) {
    return services.cfi_programs(table, fde, programs);
}

void library_note_in(struct arena *arena, uintptr_t address) {
    (void)arena;
    services.library_note(address);
}

// JIT code needs no hooks, because the loader already gives it the runtime's malloc and the rest.
size_t hook_lists_for(const struct jit_settings *settings,
                      const struct hook *lists[MOST_HOOK_LISTS]) {
    (void)settings, (void)lists;
    return 0;
}

_Atomic bool throws_are_watched;
const struct hook throw_hooks[] = {{0}};
