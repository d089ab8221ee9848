#pragma once

#include "bridge/object.h"

#include <llvm/Object/ObjectFile.h>

struct bridge_object {
    std::unique_ptr<llvm::MemoryBuffer> buffer;
    std::unique_ptr<llvm::object::ObjectFile> file;
};
