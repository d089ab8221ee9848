#pragma once

#include "bridge/api.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Config/llvm-config.h>

inline slice borrow(llvm::StringRef text) {
    return {text.data(), text.size()};
}
