#include "runtime/preload/llvm_library.h"

#include "runtime/libraries.h"
#include "runtime/preload/attach.h"
#include "runtime/preload/llvm_heap.h"
#include "runtime/preload/loaded_files.h"
#include "runtime/preload/registered.h"
#include "runtime/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LIBRARIES = 16, OLDEST_BRIDGE = 18, REASON_BYTES = 1024 };

static struct llvm_library libraries[MOST_LIBRARIES];

struct llvm_library *llvm_library_at(const void *address) {
    const struct link_map *file = loaded_file_at(address);
    void *handle = file ? dlopen(file->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    for (struct llvm_library *llvm = libraries; handle && llvm < libraries + MOST_LIBRARIES;
         llvm++) {
        const struct link_map *known = NULL;
        if (atomic_compare_exchange_strong(&llvm->file, &known, file) || known == file) {
            llvm->handle = handle;
            return llvm;
        }
    }
    return NULL;
}

void *llvm_library_find(const struct llvm_library *llvm, const char *symbol) {
    void *found = dlsym(llvm->handle, symbol);
    if (!found)
        dlerror();
    return found;
}

// Such a host follows its JIT itself, and a module can have only one set of probes.
static bool host_has_llscope(void) {
    char path[PATH_MAX];
    for (size_t i = 0; loaded_file_path(i, path); i++)
        if (strncmp(basename(path), "libllscope.so", strlen("libllscope.so")) == 0)
            return true;
    return false;
}

// The agents lie beside the runtime, which may have been loaded through a link.
static bool find_agent(const struct llvm_library *llvm, char path[PATH_MAX]) {
    if (!realpath(loaded_file_at((void *)find_agent)->l_name, path))
        return false;
    char *name = strrchr(path, '/') + 1;
    size_t room = (size_t)(path + PATH_MAX - name);
    bool is_checked = llvm_library_find(llvm, "_ZN4llvm23EnableABIBreakingChecksE");
    return (size_t)snprintf(name, room, "llscope-agent-%s%s.so", loaded_file_soname(llvm->file),
                            is_checked ? "-checked" : "") < room &&
           access(path, F_OK) == 0;
}

static void explain_absence(const struct llvm_library *llvm, char reason[REASON_BYTES]) {
    const char *soname = loaded_file_soname(llvm->file);
    unsigned long major = strtoul(soname + strcspn(soname, "0123456789"), NULL, 10);
    char usual[2][32];
    snprintf(usual[0], sizeof usual[0], "libLLVM.so.%lu.1", major);
    snprintf(usual[1], sizeof usual[1], "libLLVM-%lu.so.1", major);
    if (major && major < OLDEST_BRIDGE)
        snprintf(reason, REASON_BYTES, "llscope has bridges only for LLVM %d and later",
                 OLDEST_BRIDGE);
    else if (strcmp(soname, usual[0]) != 0 && strcmp(soname, usual[1]) != 0)
        snprintf(reason, REASON_BYTES,
                 "that is a special build of LLVM, and llscope has no bridge for it");
    else if (llvm_library_find(llvm, "_ZN4llvm23EnableABIBreakingChecksE"))
        snprintf(reason, REASON_BYTES,
                 "that LLVM has assertions, and this llscope has no bridge for such a build");
    else
        snprintf(reason, REASON_BYTES,
                 "this llscope has no bridge for that LLVM. To add one, build llscope with `make "
                 "BRIDGES=%lu`",
                 major);
}

static const struct agent *start_agent(const struct llvm_library *llvm, char reason[REASON_BYTES]) {
    char path[PATH_MAX];
    if (host_has_llscope()) {
        snprintf(reason, REASON_BYTES,
                 "the program has loaded libllscope, so its JIT is left to its own sessions");
        return NULL;
    }
    if (!find_agent(llvm, path)) {
        explain_absence(llvm, reason);
        return NULL;
    }
    // It asks for LLVM by its soname, and so gets the copy that is loaded, wherever that lies.
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    agent_starter *start = handle ? (agent_starter *)dlsym(handle, AGENT_STARTER) : NULL;
    if (!start) {
        snprintf(reason, REASON_BYTES, "llscope's bridge for it cannot be loaded: %s", dlerror());
        return NULL;
    }
    const struct agent *agent = start(
        &(struct agent_services){recorder_arena, recorder_thread_offset, recorder_new_record,
                                 recorder_ask, recorder_note, jit_code_add, jit_code_remove,
                                 cfi_next_fde, cfi_programs, library_note, preload_expect_probes});
    if (loaded_file_at(agent->llvm) == llvm->file)
        return agent;
    snprintf(reason, REASON_BYTES, "the loader binds llscope's bridge to another LLVM, %s",
             loaded_file_at(agent->llvm) ? loaded_file_at(agent->llvm)->l_name : "");
    return NULL;
}

// Two threads may both get here, which does no harm.
static const struct agent *load_agent(struct llvm_library *llvm, char reason[REASON_BYTES]) {
    int saved = errno;
    bool was_muted = this_thread.muted;
    this_thread.muted = true;
    const struct agent *agent = start_agent(llvm, reason);
    this_thread.muted = was_muted;
    errno = saved;
    if (agent)
        llvm->agent = agent;
    llvm->lacks_agent = !agent;
    return agent;
}

const struct agent *llvm_library_agent(struct llvm_library *llvm) {
    if (llvm->lacks_agent)
        return NULL;
    char reason[REASON_BYTES];
    return llvm->agent ? llvm->agent : load_agent(llvm, reason);
}

// It starts afresh each time, because the program may have loaded libllscope meanwhile.
const struct agent *llvm_library_agent_for_jit(struct llvm_library *llvm) {
    if (llvm->has_jit && (llvm->lacks_agent || !host_has_llscope()))
        return llvm_library_agent(llvm);
    registered_watch((uintptr_t)llvm->file->l_ld);
    char reason[REASON_BYTES];
    const struct agent *agent = load_agent(llvm, reason);
    llvm->has_jit = true;
    if (agent) {
        llvm_heap_leave_out(llvm);
        return agent;
    }
    char note[2 * REASON_BYTES];
    snprintf(note, sizeof note,
             "The JIT code that %.256s compiles has no counts, accesses or pass times, because %s.",
             loaded_file_soname(llvm->file), reason);
    recorder_note("all", note);
    return NULL;
}

bool llvm_library_has_agent_in(const struct llvm_library *llvm, const struct link_map *file) {
    return llvm && llvm->agent && loaded_file_at(llvm->agent) == file;
}
