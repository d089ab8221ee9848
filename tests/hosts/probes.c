// Adds every probe to a module, as the hook in a JIT does, and prints the result.
#include "../../examples/hosts/plain_jit.h"

int main(int argc, char **argv) {
    LLVMMemoryBufferRef text = NULL;
    char *message = NULL;
    if (argc != 2 || LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &text, &message))
        fail("give a file of IR");
    LLVMModuleRef module = NULL;
    if (LLVMParseIRInContext(LLVMContextCreate(), text, &module, &message))
        fail(message);
    llscope_session_options options = {
        .size = sizeof options,
        .collect = LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS | LLSCOPE_COLLECT_MEMORY,
        .trace = LLSCOPE_TRACE_CALLS | LLSCOPE_TRACE_MEMORY,
    };
    llscope_session *session = NULL;
    llscope_compilation *compilation = NULL;
    check(llscope_session_create(&options, &session));
    check(llscope_compilation_begin(session, module, &compilation));
    char *probed = LLVMPrintModuleToString(module);
    puts(probed);
    LLVMDisposeMessage(probed);
    LLVMMemoryBufferRef tagged = NULL;
    check(llscope_compilation_end(compilation, NULL, 0, &tagged));
    llscope_session_destroy(session);
}
