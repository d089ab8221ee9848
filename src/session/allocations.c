// Lets a host tell of memory that JIT code does not get from malloc.
#include "session/session.h"

#include "arch/arch.h"
#include "runtime/heap.h"

static llscope_error *check_collects_memory(const llscope_session *session) {
    return session->settings.collect & LLSCOPE_COLLECT_MEMORY
               ? NULL
               : error_new(LLSCOPE_ERROR_ARGUMENT, "the session does not collect memory");
}

llscope_error *llscope_session_add_allocation(llscope_session *session,
                                              const llscope_allocation *given) {
    REQUIRE(session && given);
    llscope_allocation allocation;
    TRY(options_read(given, &allocation, sizeof allocation));
    REQUIRE(allocation.address && allocation.line <= UINT32_MAX);
    REQUIRE(!((arch_untagged(KEY(allocation.address)) | allocation.bytes) >> ADDRESS_BITS));
    TRY(check_collects_memory(session));
    TRY(session_start_recording(session));
    struct object_identity identity = {OBJECT_HEAP, allocation.name, allocation.function,
                                       allocation.file, (uint32_t)allocation.line};
    uint32_t object = 0;
    TRY(session_enter(session));
    llscope_error *error = object_table_find(&session->reader->decoder.objects, identity, &object);
    session_leave(session);
    if (!error)
        heap_note_allocation(session->settings.recorder, allocation.address, allocation.bytes,
                             object);
    return error;
}

llscope_error *llscope_session_remove_allocation(llscope_session *session, const void *address) {
    REQUIRE(session && address);
    TRY(check_collects_memory(session));
    TRY(session_start_recording(session));
    heap_note_free(session->settings.recorder, address);
    return NULL;
}

llscope_error *llscope_wrap_allocator(llscope_allocator *allocator) {
    REQUIRE(allocator && allocator->allocate && allocator->reallocate && allocator->release);
    if (!heap_wrap(allocator))
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "this process has wrapped an allocator already");
    return NULL;
}
