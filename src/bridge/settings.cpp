#include "bridge/settings.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/DynamicLibrary.h>
#include <llvm/Support/raw_ostream.h>

using namespace llvm;

LLVMErrorRef bridge_load_library(const char *path) {
    std::string message;
    if (sys::DynamicLibrary::getPermanentLibrary(path, &message).isValid())
        return nullptr;
    return LLVMCreateStringError(message.c_str());
}

LLVMErrorRef bridge_set_options(const char *const *arguments, size_t count) {
    std::string message;
    raw_string_ostream stream(message);
    if (cl::ParseCommandLineOptions(static_cast<int>(count), arguments, "", &stream))
        return nullptr;
    // An option prints its own complaint about a value.
    return LLVMCreateStringError(message.empty() ? "LLVM refused an option" : message.c_str());
}

void bridge_flush_output(void) {
    outs().flush();
}
