/* Attaching to a JIT, or to any other way of compiling and loading code. */
#ifndef LLSCOPE_JIT_H
#define LLSCOPE_JIT_H

#include "llscope/session.h"

#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* From now on, every module that the JIT compiles is measured, and recorded as it runs. The JIT may
 * be lazy, may link with JITLink or RuntimeDyld, and may be disposed of before or after the
 * session. It can be attached to one session at a time.
 *
 * The host's object cache keeps working, whether it is set before or after this. Code with probes
 * is never given to it, and is compiled even where the cache has the module.
 *
 * Do not call this while the JIT is compiling; otherwise thread-safe. */
LLSCOPE_API llscope_error *llscope_attach_lljit(llscope_session *session, LLVMOrcLLJITRef jit);

/* An llvm::orc::IRCompileLayer, which LLVM's C API has no type for. */
typedef struct llscope_compile_layer llscope_compile_layer;

/* The same for a custom ORC stack. The object layer is the ObjectLinkingLayer or
 * RTDyldObjectLinkingLayer that the compiled objects reach, or an ObjectTransformLayer above that.
 * Call it for each compile layer; several may share an object layer. */
LLSCOPE_API llscope_error *llscope_attach_orc(llscope_session *session,
                                              llscope_compile_layer *compile_layer,
                                              LLVMOrcObjectLayerRef object_layer);

/* The same for MCJIT. It cannot fail a module, so llscope_session_profile reports any failure. */
LLSCOPE_API llscope_error *llscope_attach_mcjit(llscope_session *session,
                                                LLVMExecutionEngineRef engine);

/* Leaves the LLJIT, compile layer or engine as it was before attaching, and counts its code as
 * removed. If that code records, it must not run again. Where compile layers share an object layer,
 * their code counts as removed with the last of them. Do not call this while the JIT is compiling
 * or removing code; otherwise thread-safe. Destroying the session detaches from all. */
LLSCOPE_API llscope_error *llscope_detach(llscope_session *session, const void *jit);

/* LLVMTargetMachineEmitToMemoryBuffer, for code that another process will run. The session gets the
 * module's frames, pass times and possible calls, for any target. Nothing is added to the code. The
 * caller owns `*output`. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_emit(llscope_session *session,
                                                LLVMTargetMachineRef machine, LLVMModuleRef module,
                                                LLVMCodeGenFileType type,
                                                LLVMMemoryBufferRef *output);

/* What attaching does, call by call, for a host that compiles or loads code without ORC's layers.
 * All are thread-safe. */
typedef struct llscope_compilation llscope_compilation;

/* Adds the session's recording to a module that is fully optimised, and starts measuring. The
 * caller then generates its code on this thread, and must end the compilation even if that fails.
 */
LLSCOPE_API llscope_error *llscope_compilation_begin(llscope_session *session, LLVMModuleRef module,
                                                     llscope_compilation **compilation);

/* Zero for a module that has been given probes or addresses of this process. A host's own compiler
 * asks this before it uses an object cache. */
LLSCOPE_API int llscope_can_cache(LLVMModuleRef module);

/* Consumes the compilation. `object` is NULL if generating code failed. Otherwise the caller owns
 * `*tagged` and loads or caches it instead of the object: it is the same ELF file, with what
 * llscope knows of it at the end. A later process gets its frames and backtraces from that. An
 * object that records calls, blocks or memory can be loaded only once, by the session that made it.
 */
LLSCOPE_API llscope_error *llscope_compilation_end(llscope_compilation *compilation,
                                                   const void *object, size_t size,
                                                   LLVMMemoryBufferRef *tagged);

/* Where the object's section with this index and name lies, or 0 if it was not loaded. */
typedef uint64_t (*llscope_section_callback)(void *user, uint32_t index, const char *name);

/* The relocatable object has its addresses, and has not run yet. `key` is any nonzero number, and
 * may be that of other objects too. An attached JIT does this and the next itself. */
LLSCOPE_API llscope_error *llscope_object_loaded(llscope_session *session, const void *object,
                                                 size_t size, llscope_section_callback address_of,
                                                 void *user, uint64_t key);

/* The objects with this key will not run again, and are about to be unmapped. */
LLSCOPE_API llscope_error *llscope_object_removed(llscope_session *session, uint64_t key);

#ifdef __cplusplus
}
#endif

#endif
