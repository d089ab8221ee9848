// What memory was read, and how large a cache would hold it?
#include "plain_jit.h"

// Reads one byte in each of the table's 1,024 cache lines.
static const char ir[] = "@table = global [1024 x [64 x i8]] zeroinitializer, align 64\n"
                         "define i64 @sweep(i64 %unused) {\n"
                         "entry:\n"
                         "  br label %loop\n"
                         "loop:\n"
                         "  %row = phi i64 [0, %entry], [%next, %loop]\n"
                         "  %line = getelementptr [64 x i8], ptr @table, i64 %row\n"
                         "  %byte = load volatile i8, ptr %line\n"
                         "  %next = add i64 %row, 1\n"
                         "  %more = icmp ult i64 %next, 1024\n"
                         "  br i1 %more, label %loop, label %done\n"
                         "done:\n"
                         "  ret i64 0\n"
                         "}\n";

static int print_object(void *user, const llscope_memory_object *object) {
    (void)user;
    printf("%" PRIu64 " bytes were read from the %s %s\n", object->bytes_read, object->kind,
           object->name ? object->name : "object");
    return 0;
}

int main(void) {
    LLVMOrcLLJITRef jit = create_jit();
    llscope_session_options options = {.size = sizeof options, .collect = LLSCOPE_COLLECT_MEMORY};
    llscope_session *session = NULL;
    check(llscope_session_create(&options, &session));
    check(llscope_attach_lljit(session, jit));

    add_ir(jit, ir);
    jit_function *sweep = find(jit, "sweep");
    for (int round = 0; round < 10; round++)
        sweep(0);

    llscope_profile *profile = NULL;
    llscope_memory_info info = {.size = sizeof info};
    check(llscope_session_profile(session, &profile));
    check(llscope_profile_memory_objects(profile, print_object, NULL));
    check(llscope_profile_memory(profile, &info));
    for (unsigned k = 9; k <= 10; k++)
        printf("a cache of %u KiB misses %" PRIu64 " times\n", (info.line_bytes << k) / 1024,
               info.locality.misses[k]);

    llscope_profile_close(profile);
    check_llvm(LLVMOrcDisposeLLJIT(jit));
    llscope_session_destroy(session);
}
