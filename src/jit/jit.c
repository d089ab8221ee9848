#include "jit/jit.h"

void jit_init(struct jit_state *state, const struct jit_settings *settings,
              struct publisher (*choose_publisher)(void *owner), void *owner) {
    *state = (struct jit_state){settings, choose_publisher, owner,
                                .code_lock = PTHREAD_MUTEX_INITIALIZER};
}

void jit_finish(struct jit_state *state) {
    jit_detach(state, NULL);
    jit_remove_all_code(state, NULL);
    map_free(&state->expected);
    map_free(&state->codes);
    llscope_error_destroy(state->error);
}

void jit_fall_short(struct jit_state *state, enum shortfall_kind kind, llscope_error *cause) {
    if (cause)
        shortfalls_add(&jit_publisher(state).arena->unrecorded.shortfalls, kind,
                       llscope_error_message(cause));
    llscope_error_destroy(cause);
}

void jit_keep_error(struct jit_state *state, llscope_error *error) {
    if (llscope_error_get_code(error) == LLSCOPE_ERROR_MEMORY) {
        jit_fall_short(state, SHORTFALL_PART, error);
        return;
    }
    pthread_mutex_lock(&state->code_lock);
    error_keep_first(&state->error, error);
    pthread_mutex_unlock(&state->code_lock);
}

llscope_error *jit_copy_error(struct jit_state *state) {
    pthread_mutex_lock(&state->code_lock);
    llscope_error *copy = error_copy(state->error);
    pthread_mutex_unlock(&state->code_lock);
    return copy;
}

llscope_error *jit_add_plain_unit(struct jit_state *state, struct unit **unit) {
    struct publisher publisher = jit_publisher(state);
    TRY(publisher.number_unit(publisher.self, *unit, 0));
    return publisher.add_unit(publisher.self, unit);
}

llscope_error *jit_add_unit(struct jit_state *state, struct unit **unit) {
    struct publisher publisher = jit_publisher(state);
    return publisher.add_unit(publisher.self, unit);
}
