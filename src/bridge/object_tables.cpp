#include "bridge/object_tables.h"
#include "bridge/object.hpp"
#include "bridge/support.hpp"

#include <llvm/Object/Archive.h>
#include <llvm/Object/ELFObjectFile.h>

using namespace llvm;
using namespace llvm::object;

void bridge_object_table_symbols(bridge_object *object, bool dynamic,
                                 void (*callback)(void *, const bridge_table_symbol *),
                                 void *user) {
    visit_typed(*object->file, [&](const auto &file) {
        if (dynamic && !object->versions)
            object->versions = expectedToOptional(file.readDynsymVersions());
        for (ELFSymbolRef symbol : dynamic ? file.getDynamicSymbolIterators() : file.symbols()) {
            auto entry = expectedToOptional(file.getSymbol(symbol.getRawDataRefImpl()));
            auto name = expectedToOptional(symbol.getName());
            auto section = expectedToOptional(symbol.getSection());
            if (!entry || !name || !section)
                continue;
            uint32_t index = symbol.getRawDataRefImpl().d.b;
            const VersionEntry *version =
                dynamic && object->versions && index - 1 < object->versions->size()
                    ? &(*object->versions)[index - 1]
                    : nullptr;
            bridge_table_symbol facts = {
                name->empty() ? "" : name->data(),
                version ? version->Name.c_str() : "",
                (*entry)->st_value,
                (*entry)->st_size,
                index,
                *section == file.section_end() ? 0 : static_cast<uint32_t>((*section)->getIndex()),
                (*entry)->getType(),
                (*entry)->getBinding(),
                (*entry)->getVisibility(),
                (*entry)->isUndefined(),
                version && !version->Name.empty() && !version->IsVerDef};
            callback(user, &facts);
        }
    });
}

void bridge_object_table_relocations(bridge_object *object,
                                     void (*callback)(void *, const bridge_table_relocation *),
                                     void *user) {
    visit_typed(*object->file, [&](const auto &file) {
        const auto &elf = file.getELFFile();
        for (ELFSectionRef section : file.sections()) {
            const auto *header = file.getSection(section.getRawDataRefImpl());
            if (!file.isRelocatableObject() && !(header->sh_flags & ELF::SHF_ALLOC))
                continue;
            if (header->sh_type == ELF::SHT_RELR) {
                auto packed = expectedToOptional(elf.relrs(*header));
                if (!packed)
                    continue;
                for (const auto &entry : elf.decode_relrs(*packed)) {
                    bridge_table_relocation facts = {
                        entry.r_offset, 0, entry.getType(false), 0, 0, true};
                    callback(user, &facts);
                }
                continue;
            }
            bool has_addends = header->sh_type != ELF::SHT_REL;
            for (ELFRelocationRef relocation : section.relocations()) {
                symbol_iterator symbol = relocation.getSymbol();
                bridge_table_relocation facts = {
                    relocation.getOffset(),
                    has_addends ? expectedToOptional(relocation.getAddend()).value_or(0) : 0,
                    static_cast<uint32_t>(relocation.getType()),
                    symbol == file.symbol_end() ? 0 : symbol->getRawDataRefImpl().d.b,
                    header->sh_info,
                    !has_addends};
                callback(user, &facts);
            }
        }
    });
}

bool bridge_archive_members(const char *path, void (*callback)(void *, slice, bridge_object *),
                            void *user) {
    auto buffer = MemoryBuffer::getFile(path, false, false);
    auto archive = buffer ? expectedToOptional(Archive::create(**buffer)) : std::nullopt;
    if (!archive)
        return false;
    Error error = Error::success();
    bool good = true;
    for (const Archive::Child &child : (*archive)->children(error)) {
        auto member = expectedToOptional(child.getMemoryBufferRef());
        good = good && member;
        if (good)
            callback(user, borrow(member->getBufferIdentifier()),
                     bridge_object_from_copy(borrow(member->getBuffer())));
    }
    return !errorToBool(std::move(error)) && good;
}
