#include "bridge/demangle.h"

extern "C" {
#include "base/d_symbol.h"
#include "base/fortran_symbol.h"
#include "base/numba_symbol.h"
#include "base/orc_symbol.h"
#include "base/rust_symbol.h"
}

#include <llvm/Demangle/Demangle.h>

#include <cstring>
#include <cxxabi.h>

char *bridge_demangle(const char *symbol) {
    if (char *original = orc_symbol_original(symbol)) {
        char *name = bridge_demangle(original);
        free(original);
        return name;
    }
    for (auto *demangle :
         {rust_symbol_demangle, d_symbol_demangle, fortran_symbol_demangle, numba_symbol_demangle})
        if (char *name = demangle(symbol))
            return name;
    return bridge_demangle_as_llvm(symbol);
}

char *bridge_demangle_as_llvm(const char *symbol) {
    return strdup(llvm::demangle(symbol).c_str());
}

// The C++ library's demangler is that of binutils. It would also read a plain name as a type.
char *bridge_demangle_as_gnu(const char *symbol) {
    char *name = rust_symbol_demangle(symbol);
    if (name || strncmp(symbol, "_Z", 2) != 0)
        return name ? name : bridge_demangle_as_llvm(symbol);
    name = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
    return name ? name : strdup(symbol);
}
