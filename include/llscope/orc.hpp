// Attaching from C++, for a host that holds LLVM's own classes.
#ifndef LLSCOPE_ORC_HPP
#define LLSCOPE_ORC_HPP

#include "llscope/jit.h"

namespace llvm {
class ExecutionEngine;
namespace orc {
class IRCompileLayer;
class LLJIT;
class ObjectLayer;
} // namespace orc
} // namespace llvm

namespace llscope {

// An LLLazyJIT is an LLJIT too. jit.h says what these do.
inline llscope_error *attach(llscope_session *session, llvm::orc::LLJIT &jit) {
    return llscope_attach_lljit(session, reinterpret_cast<LLVMOrcLLJITRef>(&jit));
}

inline llscope_error *attach(llscope_session *session, llvm::orc::IRCompileLayer &compile_layer,
                             llvm::orc::ObjectLayer &object_layer) {
    return llscope_attach_orc(session, reinterpret_cast<llscope_compile_layer *>(&compile_layer),
                              reinterpret_cast<LLVMOrcObjectLayerRef>(&object_layer));
}

inline llscope_error *attach(llscope_session *session, llvm::ExecutionEngine &engine) {
    return llscope_attach_mcjit(session, reinterpret_cast<LLVMExecutionEngineRef>(&engine));
}

} // namespace llscope

#endif
