// What differs between machines of this kind.
#include "runtime/arch.h"

#include <dlfcn.h>
#include <sys/auxv.h>

// The trampolines read these, to learn which registers there are to keep.
bool has_scalable_vectors, has_streaming_mode;
uintptr_t vector_granules, static_tls_bytes;

enum { CAPABILITY_SVE = 1 << 22, SECOND_CAPABILITY_SME = 1 << 23 };

// A function in streaming mode has vectors of another length, and its frame does not say so.
static uintptr_t granules_in_every_frame(void) {
    uintptr_t usual = 0, streaming = 0;
    if (has_scalable_vectors)
        __asm__ volatile(".arch_extension sve\nrdvl %0, #1" : "=r"(usual));
    if (has_streaming_mode)
        __asm__ volatile(".arch_extension sme\nrdsvl %0, #1" : "=r"(streaming));
    return usual && streaming && usual != streaming ? 0 : (usual | streaming) / sizeof(uint64_t);
}

// The C library's only public way to ask for a thread's stack allocates, which a program could see.
static uintptr_t ask_for_tls_bytes(void) {
    void (*ask)(size_t *bytes, size_t *alignment) = dlsym(RTLD_DEFAULT, "_dl_get_tls_static_info");
    size_t bytes = 0, alignment = 0;
    if (ask)
        ask(&bytes, &alignment);
    return bytes;
}

bool arch_prepare(void) {
    has_scalable_vectors = getauxval(AT_HWCAP) & CAPABILITY_SVE;
    has_streaming_mode = getauxval(AT_HWCAP2) & SECOND_CAPABILITY_SME;
    vector_granules = granules_in_every_frame();
    static_tls_bytes = ask_for_tls_bytes();
    return true;
}

// A host may unwind without ever recording.
__attribute__((constructor)) static void prepare_early(void) {
    arch_prepare();
}
