#include "bridge/dwarf.h"
#include "bridge/support.hpp"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ELFObjectFile.h>

using namespace llvm;
using namespace llvm::dwarf;

struct bridge_object {
    std::unique_ptr<MemoryBuffer> buffer;
    std::unique_ptr<object::ObjectFile> file;
    std::unique_ptr<DWARFContext> context;
    // By section and start. LLVM's own look-up ignores sections, so it fails in a relocatable
    // object, where every section starts at 0.
    std::map<std::pair<uint64_t, uint64_t>, std::pair<uint64_t, DWARFDie>> functions;

    DWARFDie function_at(bridge_address address);
};

static void ignore(Error error) {
    consumeError(std::move(error));
}

static DWARFAddressRangesVector ranges_of(const DWARFDie &die) {
    return expectedToOptional(die.getAddressRanges()).value_or(DWARFAddressRangesVector());
}

DWARFDie bridge_object::function_at(bridge_address address) {
    if (!context) {
        context = DWARFContext::create(*file, DWARFContext::ProcessDebugRelocations::Process,
                                       nullptr, "", ignore, ignore);
        for (const auto &unit : context->compile_units())
            for (const DWARFDebugInfoEntry &entry : unit->dies())
                if (DWARFDie die(unit.get(), &entry); die.isSubprogramDIE())
                    for (const DWARFAddressRange &range : ranges_of(die))
                        functions[{range.SectionIndex, range.LowPC}] = {range.HighPC, die};
    }
    auto after = functions.upper_bound({address.section, address.value});
    if (after == functions.begin())
        return {};
    const auto &[start, found] = *std::prev(after);
    return start.first == address.section && address.value < found.first ? found.second
                                                                         : DWARFDie();
}

static bridge_object *open_buffer(std::unique_ptr<MemoryBuffer> buffer) {
    auto file = expectedToOptional(object::ObjectFile::createObjectFile(*buffer));
    if (!file || !isa<object::ELFObjectFileBase>(**file))
        return nullptr;
    return new bridge_object{std::move(buffer), std::move(*file), nullptr, {}};
}

bridge_object *bridge_object_from_bytes(bridge_string bytes) {
    return open_buffer(MemoryBuffer::getMemBuffer(StringRef(bytes.bytes, bytes.length), "", false));
}

bridge_object *bridge_object_from_file(const char *path) {
    auto buffer = MemoryBuffer::getFile(path, false, false);
    return buffer ? open_buffer(std::move(*buffer)) : nullptr;
}

void bridge_object_destroy(bridge_object *object) {
    delete object;
}

void bridge_object_symbols(bridge_object *object, void (*callback)(void *, const bridge_symbol *),
                           void *user) {
    const auto &file = cast<object::ELFObjectFileBase>(*object->file);
    for (auto table : {file.symbols(), file.getDynamicSymbolIterators()}) {
        for (const object::ELFSymbolRef &symbol : table) {
            auto name = expectedToOptional(symbol.getName());
            auto value = expectedToOptional(symbol.getValue());
            auto section = expectedToOptional(symbol.getSection());
            bool code = symbol.getELFType() == ELF::STT_FUNC;
            if (!name || !value || !section || *section == file.section_end() ||
                (!code && symbol.getELFType() != ELF::STT_OBJECT))
                continue;
            uint64_t index = file.isRelocatableObject() ? (*section)->getIndex() : UINT64_MAX;
            bridge_symbol facts = {borrow(*name),
                                   {index, *value},
                                   symbol.getSize(),
                                   code,
                                   symbol.getBinding() == ELF::STB_LOCAL,
                                   symbol.getBinding() == ELF::STB_WEAK};
            callback(user, &facts);
        }
    }
}

static void find_inlined(const DWARFDie &scope, uint64_t address, std::vector<DWARFDie> &chain) {
    for (const DWARFDie &child : scope.children()) {
        bool inlined = child.getTag() == DW_TAG_inlined_subroutine;
        if ((inlined || child.getTag() == DW_TAG_lexical_block) &&
            child.addressRangeContainsAddress(address)) {
            if (inlined)
                chain.push_back(child);
            find_inlined(child, address, chain);
            return;
        }
    }
}

void bridge_object_frames(bridge_object *object, bridge_address address,
                          void (*callback)(void *, const bridge_source_frame *), void *user) {
    std::vector<DWARFDie> chain;
    if (DWARFDie function = object->function_at(address)) {
        chain.push_back(function);
        find_inlined(function, address.value, chain);
    }
    constexpr auto path_kind = DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath;
    // A function that has no entry of its own may still have lines.
    for (const auto &unit : object->context->compile_units()) {
        if (!chain.empty() && chain[0].getDwarfUnit() != unit.get())
            continue;
        const DWARFDebugLine::LineTable *lines = object->context->getLineTableForUnit(unit.get());
        uint32_t row = lines ? lines->lookupAddress({address.value, address.section}) : UINT32_MAX;
        if (row == UINT32_MAX)
            continue;
        uint32_t file = lines->Rows[row].File;
        uint32_t line = lines->Rows[row].Line;
        uint32_t column = lines->Rows[row].Column;
        if (chain.empty())
            chain.emplace_back();
        for (const DWARFDie &die : reverse(chain)) {
            std::string path;
            lines->getFileNameByIndex(file, "", path_kind, path);
            const char *name = die.getName(DINameKind::LinkageName);
            bridge_source_frame frame = {name ? name : "", path.c_str(), line, column};
            callback(user, &frame);
            uint32_t discriminator = 0;
            die.getCallerFrame(file, line, column, discriminator);
        }
        return;
    }
}

static void list_calls(const DWARFDie &scope, void (*callback)(void *, const bridge_call_site *),
                       void *user) {
    for (const DWARFDie &child : scope.children()) {
        if (child.getTag() != DW_TAG_call_site && child.getTag() != DW_TAG_GNU_call_site) {
            list_calls(child, callback, user);
            continue;
        }
        DWARFDie callee = child.getAttributeValueAsReferencedDie(
            child.getTag() == DW_TAG_call_site ? DW_AT_call_origin : DW_AT_abstract_origin);
        auto returns_to = toAddress(child.find({DW_AT_call_return_pc, DW_AT_low_pc}));
        bridge_call_site site = {
            callee.getName(DINameKind::LinkageName),
            returns_to.value_or(toAddress(child.find(DW_AT_call_pc), 0)),
            child.find({DW_AT_call_tail_call, DW_AT_GNU_tail_call}).has_value(),
            returns_to.has_value()};
        callback(user, &site);
    }
}

bool bridge_object_calls(bridge_object *object, bridge_address address,
                         void (*callback)(void *, const bridge_call_site *), void *user) {
    DWARFDie function = object->function_at(address);
    if (!function)
        return false;
    list_calls(function, callback, user);
    return function.find({DW_AT_call_all_calls, DW_AT_GNU_all_call_sites}).has_value();
}

static bridge_relocation describe(const object::ELFObjectFileBase &file,
                                  const object::ELFRelocationRef &relocation) {
    auto addend = expectedToOptional(relocation.getAddend());
    bridge_relocation facts = {relocation.getOffset(),
                               {BRIDGE_ANY_SECTION, static_cast<uint64_t>(addend.value_or(0))},
                               !addend};
    object::symbol_iterator symbol = relocation.getSymbol();
    if (symbol == file.symbol_end())
        return facts;
    facts.target.value += expectedToOptional(symbol->getValue()).value_or(0);
    auto section = expectedToOptional(symbol->getSection());
    if (file.isRelocatableObject() && section && *section != file.section_end())
        facts.target.section = (*section)->getIndex();
    return facts;
}

static bool read_object(MemoryBufferRef bytes, const char *const names[2],
                        const bridge_binary_reader &reader) {
    std::unique_ptr<bridge_object> object(open_buffer(MemoryBuffer::getMemBuffer(bytes, false)));
    if (!object)
        return false;
    const auto &file = cast<object::ELFObjectFileBase>(*object->file);
    reader.object(reader.user, object.get(), borrow(bytes.getBufferIdentifier()),
                  file.getBytesInAddress(), file.isLittleEndian());
    std::map<uint64_t, std::vector<bridge_relocation>> relocations;
    for (const object::SectionRef &section : file.sections()) {
        auto target = expectedToOptional(section.getRelocatedSection());
        if (file.isRelocatableObject() && target && *target != file.section_end())
            for (const object::RelocationRef &relocation : section.relocations())
                relocations[(*target)->getIndex()].push_back(describe(file, relocation));
    }
    for (const object::SectionRef &section : file.sections()) {
        StringRef name = expectedToOptional(section.getName()).value_or("");
        if (name != names[0] && name != names[1])
            continue;
        const auto &own = relocations[section.getIndex()];
        bridge_section facts = {borrow(name),
                                borrow(expectedToOptional(section.getContents()).value_or("")),
                                own.data(), own.size()};
        reader.section(reader.user, &facts);
    }
    return true;
}

bool bridge_read_binary(bridge_string bytes, const char *const names[2],
                        bridge_binary_reader reader) {
    MemoryBufferRef whole(StringRef(bytes.bytes, bytes.length), "");
    auto archive = expectedToOptional(object::Archive::create(whole));
    if (!archive)
        return read_object(whole, names, reader);
    Error error = Error::success();
    bool good = true;
    for (const object::Archive::Child &child : (*archive)->children(error)) {
        auto member = expectedToOptional(child.getMemoryBufferRef());
        good = good && member && read_object(*member, names, reader);
    }
    return !errorToBool(std::move(error)) && good;
}

char *bridge_demangle(const char *symbol) {
    return strdup(demangle(symbol).c_str());
}
