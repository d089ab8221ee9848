#pragma once

#include "bridge/object.h"

#include <llvm/Object/ELFObjectFile.h>

struct bridge_object {
    std::unique_ptr<llvm::MemoryBuffer> buffer;
    std::unique_ptr<llvm::object::ObjectFile> file;
    std::optional<std::vector<llvm::object::VersionEntry>> versions; // of the dynamic symbols
};

template <class Visitor> void visit_typed(const llvm::object::ObjectFile &file, Visitor visitor) {
    using namespace llvm;
    using namespace llvm::object;
    if (const auto *typed = dyn_cast<ELF64LEObjectFile>(&file))
        visitor(*typed);
    else if (const auto *typed = dyn_cast<ELF32LEObjectFile>(&file))
        visitor(*typed);
    else if (const auto *typed = dyn_cast<ELF64BEObjectFile>(&file))
        visitor(*typed);
    else
        visitor(cast<ELF32BEObjectFile>(file));
}
