#include "jit/hook_lists.h"

#include "llscope/session.h"

size_t hook_lists_for(const struct jit_settings *settings,
                      const struct hook *lists[MOST_HOOK_LISTS]) {
    uint32_t collect = settings->collect;
    size_t count = 0;
    lists[count++] = process_hooks;
    lists[count++] = signal_hooks;
    lists[count++] = panic_hooks;
    lists[count++] = fork_hooks;
    lists[count++] = program_hooks;
    lists[count++] = library_thread_hooks;
    if (collect & LLSCOPE_COLLECT_MEMORY) {
        lists[count++] = heap_hooks_of(settings->recorder);
        lists[count++] = library_heap_hooks_of(settings->recorder);
    }
    if (collect & LLSCOPE_COLLECT_SAMPLES)
        lists[count++] = sampler_hooks;
    if (throws_are_watched)
        lists[count++] = throw_hooks;
    return count;
}
