#include "agent/agent.h"

#include "base/clock.h"
#include "format/arena/arena.h"

#include <llvm-c/Core.h>

struct agent_services services;
struct jit_state agent_state, agent_lasting_state;

static struct jit_settings settings;
static wrapper_list allocators;

void agent_admit(const char *topic, const char *loss, llscope_error *error) {
    if (!error)
        return;
    char note[1024];
    snprintf(note, sizeof note, "%s: %.800s.", loss, llscope_error_message(error));
    services.recorder_note(topic, note);
    llscope_error_destroy(error);
}

static struct publisher choose_publisher(void *arena) {
    return arena_publisher(arena);
}

static llscope_error *keep_object(void *self, void *handle, uint64_t epoch, bool is_shared) {
    (void)self, (void)handle, (void)epoch, (void)is_shared;
    return NULL;
}

static struct publisher choose_lasting_publisher(void *arena) {
    struct publisher publisher = arena_publisher(arena);
    publisher.remove_object = keep_object;
    return publisher;
}

static void admit_jit_error(llscope_error *error) {
    agent_admit("all", "Some JIT code was not recorded in full", error);
}

static void set_up(const struct agent_services *given) {
    services = *given;
    struct arena *arena = services.arena;
    settings = (struct jit_settings){
        (arena->id ^ clock_ns()) | 1, arena->jit_collect,          arena->jit_expose,
        .allocators = &allocators,    .on_error = admit_jit_error, .is_over = &arena->closed};
    if (arena->jit_allocators)
        agent_admit("memory", "JIT code knows of no --allocator",
                    wrappers_add_lines(&allocators, arena_at(arena, arena->jit_allocators)));
    jit_init(&agent_lasting_state, &settings, choose_lasting_publisher, arena);
    jit_init(&agent_state, &settings, choose_publisher, arena);
}

__attribute__((visibility("default"))) agent_starter start __asm__(AGENT_STARTER);

const struct agent *start(const struct agent_services *given) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const struct agent agent = {(const void *)LLVMContextCreate,
                                       agent_attach_lljit,
                                       agent_attach_layers,
                                       agent_attach_engine,
                                       agent_has_own_memory_manager,
                                       agent_prepare_analyses,
                                       agent_begin_optimizing,
                                       agent_end_optimizing,
                                       agent_run_passes};
    pthread_mutex_lock(&lock);
    if (!services.arena)
        set_up(given);
    pthread_mutex_unlock(&lock);
    return &agent;
}
