#include "bridge/dwarf.h"
#include "bridge/object.hpp"
#include "bridge/support.hpp"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>

using namespace llvm;

static void ignore(Error error) {
    consumeError(std::move(error));
}

static DWARFUnit &unit_of(void *unit) {
    return *static_cast<DWARFUnit *>(unit);
}

static DWARFDie die_of(bridge_die die) {
    return {static_cast<DWARFUnit *>(die.unit),
            static_cast<const DWARFDebugInfoEntry *>(die.entry)};
}

static DWARFContext &context_of(bridge_dwarf *dwarf) {
    return *reinterpret_cast<DWARFContext *>(dwarf);
}

static bridge_die handle_of(const DWARFDie &die, bridge_dwarf *supplement) {
    return die && !die.isNULL()
               ? bridge_die{die.getDwarfUnit(), die.getDebugInfoEntry(), supplement}
               : bridge_die{};
}

static const DWARFDebugLine::LineTable &table_of(const bridge_lines *lines) {
    return *reinterpret_cast<const DWARFDebugLine::LineTable *>(lines);
}

static std::optional<DWARFFormValue> find(bridge_die die, unsigned attribute) {
    return die_of(die).find(static_cast<dwarf::Attribute>(attribute));
}

bridge_dwarf *bridge_dwarf_create(bridge_object *object, const char *package) {
    auto context =
        DWARFContext::create(*object->file, DWARFContext::ProcessDebugRelocations::Process, nullptr,
                             package, ignore, ignore);
    return reinterpret_cast<bridge_dwarf *>(context.release());
}

void bridge_dwarf_destroy(bridge_dwarf *dwarf) {
    delete reinterpret_cast<DWARFContext *>(dwarf);
}

void bridge_dwarf_units(bridge_dwarf *dwarf, void (*callback)(void *, void *), void *user) {
    // LLVM leaves a unit half made when its root is damaged, and would crash on it later.
    for (const auto &unit : context_of(dwarf).compile_units())
        if (!errorToBool(unit->tryExtractDIEsIfNeeded(true)))
            callback(user, unit.get());
}

bridge_die bridge_unit_root(void *unit, bridge_dwarf *supplement) {
    return handle_of(unit_of(unit).getUnitDIE(), supplement);
}

bool bridge_unit_ranges(void *unit, bridge_range_callback callback, void *user) {
    DWARFDie root = unit_of(unit).getUnitDIE();
    bridge_die_ranges(handle_of(root, nullptr), callback, user);
    return root.find({dwarf::DW_AT_ranges, dwarf::DW_AT_high_pc}).has_value();
}

void *bridge_unit_full(void *unit) {
    DWARFDie root = unit_of(unit).getNonSkeletonUnitDIE();
    // A split unit without its table of strings is half made too.
    return root && root.getDwarfUnit()->getStringOffsetsTableContribution() ? root.getDwarfUnit()
                                                                            : unit;
}

void bridge_unit_entries(void *unit, bridge_dwarf *supplement, unsigned dw_tag,
                         void (*callback)(void *, bridge_die), void *user) {
    for (const DWARFDebugInfoEntry &entry : unit_of(unit).dies())
        if (entry.getTag() == dw_tag)
            callback(user, {unit, &entry, supplement});
}

bool bridge_unit_address(void *unit, uint32_t index, bridge_address *address) {
    auto found = unit_of(unit).getAddrOffsetSectionItem(index);
    if (found)
        *address = {found->SectionIndex, found->Address};
    return found.has_value();
}

unsigned bridge_die_tag(bridge_die die) {
    return die.entry ? die_of(die).getTag() : 0;
}

bridge_die bridge_die_child(bridge_die die) {
    return handle_of(die_of(die).getFirstChild(), die.supplement);
}

bridge_die bridge_die_sibling(bridge_die die) {
    return handle_of(die_of(die).getSibling(), die.supplement);
}

void bridge_die_ranges(bridge_die die, bridge_range_callback callback, void *user) {
    if (!die.entry)
        return;
    if (auto ranges = expectedToOptional(die_of(die).getAddressRanges()))
        for (const DWARFAddressRange &range : *ranges)
            callback(user, {range.SectionIndex, range.LowPC}, range.HighPC);
}

bool bridge_die_number(bridge_die die, unsigned attribute, uint64_t *number) {
    auto value = find(die, attribute);
    if (!value || !(value->isFormClass(DWARFFormValue::FC_Constant) ||
                    value->isFormClass(DWARFFormValue::FC_Flag)))
        return false;
    *number = value->getRawUValue();
    return true;
}

bool bridge_die_address(bridge_die die, unsigned attribute, uint64_t *address) {
    auto value = dwarf::toAddress(find(die, attribute));
    if (value)
        *address = *value;
    return value.has_value();
}

// LLVM reads the forms that lead to a supplement, but does not follow them.
const char *bridge_die_string(bridge_die die, unsigned attribute) {
    auto value = find(die, attribute);
    if (!value ||
        !is_contained({dwarf::DW_FORM_GNU_strp_alt, dwarf::DW_FORM_strp_sup}, value->getForm()))
        return dwarf::toString(value, nullptr);
    uint64_t offset = value->getRawUValue();
    return die.supplement ? context_of(die.supplement).getStringExtractor().getCStr(&offset)
                          : nullptr;
}

static bridge_die entry_at(bridge_dwarf *dwarf, uint64_t offset) {
    DWARFUnit *unit = dwarf ? context_of(dwarf).getCompileUnitForOffset(offset) : nullptr;
    return unit && !errorToBool(unit->tryExtractDIEsIfNeeded(true))
               ? handle_of(unit->getDIEForOffset(offset), nullptr)
               : bridge_die{};
}

bridge_die bridge_die_reference(bridge_die die, unsigned attribute) {
    auto value = find(die, attribute);
    if (!value)
        return {};
    if (is_contained({dwarf::DW_FORM_GNU_ref_alt, dwarf::DW_FORM_ref_sup4, dwarf::DW_FORM_ref_sup8},
                     value->getForm()))
        return entry_at(die.supplement, value->getRawUValue());
    DWARFDie target = die_of(die).getAttributeValueAsReferencedDie(*value);
    return handle_of(target.resolveTypeUnitReference(), die.supplement);
}

void bridge_die_locations(bridge_die die, unsigned attribute, void (*callback)(void *, slice),
                          void *user) {
    if (!find(die, attribute))
        return;
    auto list =
        expectedToOptional(die_of(die).getLocations(static_cast<dwarf::Attribute>(attribute)));
    if (list)
        for (const DWARFLocationExpression &location : *list)
            callback(user, borrow(toStringRef(location.Expr)));
}

slice bridge_unit_line_bytes(void *unit) {
    auto offset = dwarf::toSectionOffset(unit_of(unit).getUnitDIE().find(dwarf::DW_AT_stmt_list));
    return offset ? borrow(unit_of(unit).getLineSection().Data.substr(*offset)) : slice{};
}

const bridge_lines *bridge_unit_lines(void *unit) {
    auto table = unit_of(unit).getContext().getLineTableForUnit(&unit_of(unit), ignore);
    return reinterpret_cast<const bridge_lines *>(
        expectedToOptional(std::move(table)).value_or(nullptr));
}

bool bridge_lines_sequence(const bridge_lines *lines, uint32_t index, bridge_sequence *sequence) {
    if (index >= table_of(lines).Sequences.size())
        return false;
    const DWARFDebugLine::Sequence &found = table_of(lines).Sequences[index];
    *sequence = {{found.SectionIndex, found.LowPC},
                 found.HighPC,
                 found.FirstRowIndex,
                 found.LastRowIndex - 1};
    return true;
}

uint64_t bridge_lines_address(const bridge_lines *lines, uint32_t row) {
    return table_of(lines).Rows[row].Address.Address;
}

bridge_row bridge_lines_row(const bridge_lines *lines, uint32_t row) {
    const DWARFDebugLine::Row &found = table_of(lines).Rows[row];
    return {found.File, found.Line, found.Column, found.Discriminator};
}

char *bridge_unit_file(void *unit, uint64_t index, bool absolute, const char *folder) {
    using Kind = DILineInfoSpecifier::FileLineInfoKind;
    const bridge_lines *lines = bridge_unit_lines(unit);
    std::string path;
    bool found = lines && table_of(lines).getFileNameByIndex(
                              index, folder ? folder : "",
                              absolute ? Kind::AbsoluteFilePath : Kind::RelativeFilePath, path);
    return found ? strdup(path.c_str()) : nullptr;
}
