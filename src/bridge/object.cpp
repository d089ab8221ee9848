#include "bridge/object.hpp"
#include "bridge/support.hpp"

#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/CRC.h>

using namespace llvm;

// LLVM's accessors end the process where a table is malformed, or a size cannot be allocated.
template <class Type> static bool is_sound(const object::ELFObjectFile<Type> &object) {
    constexpr uint64_t best_compression = 1 << 15;
    const object::ELFFile<Type> &file = object.getELFFile();
    auto sections = expectedToOptional(file.sections());
    return sections && all_of(*sections, [&](const auto &section) {
               uint32_t type = section.sh_type;
               if (type == ELF::SHT_NOBITS)
                   return true;
               auto bytes = expectedToOptional(file.getSectionContents(section));
               if (!bytes)
                   return false;
               if (type == ELF::SHT_SYMTAB || type == ELF::SHT_DYNSYM)
                   return !errorToBool(file.symbols(&section).takeError());
               if (type == ELF::SHT_REL || type == ELF::SHT_RELA)
                   return section.sh_link < sections->size() &&
                          !errorToBool(type == ELF::SHT_REL ? file.rels(section).takeError()
                                                            : file.relas(section).takeError());
               typename Type::Chdr header;
               if (!(section.sh_flags & ELF::SHF_COMPRESSED) || bytes->size() < sizeof header)
                   return true;
               memcpy(&header, bytes->data(), sizeof header);
               return header.ch_size <= UINT32_MAX &&
                      header.ch_size / best_compression <= bytes->size();
           });
}

template <class... Types> static bool is_sound_elf(const object::ObjectFile &file) {
    return (... || (isa<object::ELFObjectFile<Types>>(file) &&
                    is_sound(cast<object::ELFObjectFile<Types>>(file))));
}

static bridge_object *open_buffer(std::unique_ptr<MemoryBuffer> buffer) {
    using namespace object;
    if (!buffer->getBuffer().starts_with(ELF::ElfMagic))
        return nullptr;
    auto file = expectedToOptional(ObjectFile::createELFObjectFile(*buffer));
    if (!file || !is_sound_elf<ELF64LE, ELF32LE, ELF64BE, ELF32BE>(**file))
        return nullptr;
    return new bridge_object{std::move(buffer), std::move(*file), {}};
}

bridge_object *bridge_object_from_bytes(slice bytes) {
    StringRef contents(bytes.bytes, bytes.length);
    // LLVM refuses a file at an odd address.
    return open_buffer(isAddrAligned(Align(2), bytes.bytes)
                           ? MemoryBuffer::getMemBuffer(contents, "", false)
                           : MemoryBuffer::getMemBufferCopy(contents));
}

bridge_object *bridge_object_from_copy(slice bytes) {
    return open_buffer(MemoryBuffer::getMemBufferCopy(StringRef(bytes.bytes, bytes.length)));
}

bridge_object *bridge_object_from_file(const char *path) {
    auto buffer = MemoryBuffer::getFile(path, false, false);
    return buffer ? open_buffer(std::move(*buffer)) : nullptr;
}

void bridge_object_destroy(bridge_object *object) {
    delete object;
}

bridge_object_facts bridge_object_describe(bridge_object *object) {
    const auto &file = cast<object::ELFObjectFileBase>(*object->file);
    return {borrow(file.getData()),
            file.getEMachine(),
            file.getBytesInAddress(),
            file.isLittleEndian(),
            file.isRelocatableObject(),
            borrow(object->buffer->getBufferIdentifier()),
            file.getEType(),
            file.getPlatformFlags(),
            expectedToOptional(file.getStartAddress()).value_or(0)};
}

// LLVM gives a null pointer for a section without a name.
static slice borrow_name(StringRef name) {
    return borrow(name.empty() ? "" : name);
}

static void visit_symbols(bridge_object *object, bool absolute,
                          void (*callback)(void *, const bridge_symbol *), void *user) {
    const auto &file = cast<object::ELFObjectFileBase>(*object->file);
    for (bool dynamic : {false, true}) {
        StringRef source;
        uint32_t sources = 0;
        for (object::ELFSymbolRef symbol :
             dynamic ? file.getDynamicSymbolIterators() : file.symbols()) {
            auto name = expectedToOptional(symbol.getName());
            auto value = expectedToOptional(symbol.getValue());
            auto section = expectedToOptional(symbol.getSection());
            if (!name || !value || !section)
                continue;
            uint8_t type = symbol.getELFType();
            if (type == ELF::STT_FILE) {
                source = *name;
                sources++;
            }
            if (type == ELF::STT_FILE || (*section == file.section_end()) != absolute)
                continue;
            uint64_t index =
                file.isRelocatableObject() && !absolute ? (*section)->getIndex() : UINT64_MAX;
            bridge_symbol facts = {borrow_name(*name),
                                   {index, *value},
                                   symbol.getSize(),
                                   type == ELF::STT_FUNC,
                                   symbol.getBinding() == ELF::STB_LOCAL,
                                   symbol.getBinding() == ELF::STB_WEAK,
                                   dynamic,
                                   type,
                                   absolute ? 0 : object::ELFSectionRef(**section).getFlags(),
                                   borrow(source),
                                   sources};
            callback(user, &facts);
        }
    }
}

void bridge_object_symbols(bridge_object *object, void (*callback)(void *, const bridge_symbol *),
                           void *user) {
    visit_symbols(object, false, callback, user);
}

void bridge_object_absolute_symbols(bridge_object *object,
                                    void (*callback)(void *, const bridge_symbol *), void *user) {
    visit_symbols(object, true, callback, user);
}

void bridge_object_sections(bridge_object *object,
                            void (*callback)(void *, const bridge_section_header *), void *user) {
    for (object::ELFSectionRef section : object->file->sections()) {
        bridge_section_header facts = {
            borrow_name(expectedToOptional(section.getName()).value_or("")),
            borrow(expectedToOptional(section.getContents()).value_or("")),
            section.getIndex(),
            section.getAddress(),
            section.getSize(),
            section.getFlags(),
            section.getType(),
            section.getRawDataRefImpl().p -
                reinterpret_cast<uintptr_t>(object->buffer->getBufferStart()),
            0,
            0};
        visit_typed(*object->file, [&](const auto &file) {
            facts.link = file.getSection(section.getRawDataRefImpl())->sh_link;
            facts.info = file.getSection(section.getRawDataRefImpl())->sh_info;
        });
        callback(user, &facts);
    }
}

static bridge_relocation describe(const object::ELFObjectFileBase &file,
                                  const object::ELFRelocationRef &relocation) {
    auto addend = expectedToOptional(relocation.getAddend());
    bridge_relocation facts = {relocation.getOffset(),
                               {BRIDGE_ANY_SECTION, static_cast<uint64_t>(addend.value_or(0))},
                               !addend,
                               static_cast<uint32_t>(relocation.getType())};
    object::symbol_iterator symbol = relocation.getSymbol();
    if (symbol == file.symbol_end())
        return facts;
    auto name = expectedToOptional(symbol->getName());
    if (!name)
        return facts;
    if (object::ELFSymbolRef(*symbol).getELFType() != ELF::STT_SECTION)
        facts.symbol = borrow(*name);
    facts.target.value += expectedToOptional(symbol->getValue()).value_or(0);
    auto section = expectedToOptional(symbol->getSection());
    if (file.isRelocatableObject() && section && *section != file.section_end())
        facts.target.section = (*section)->getIndex();
    return facts;
}

void bridge_object_relocations(bridge_object *object, uint64_t of_section,
                               void (*callback)(void *, const bridge_relocation *), void *user) {
    const auto &file = cast<object::ELFObjectFileBase>(*object->file);
    for (object::ELFSectionRef section : file.sections()) {
        auto target = expectedToOptional(section.getRelocatedSection());
        bool wanted = of_section == BRIDGE_ANY_SECTION ? section.getFlags() & ELF::SHF_ALLOC
                                                       : target && *target != file.section_end() &&
                                                             (*target)->getIndex() == of_section;
        if (!wanted)
            continue;
        for (const object::RelocationRef &relocation : section.relocations()) {
            bridge_relocation facts = describe(file, relocation);
            callback(user, &facts);
        }
    }
}

uint32_t bridge_object_crc32(bridge_object *object) {
    return crc32(arrayRefFromStringRef(object->file->getData()));
}
