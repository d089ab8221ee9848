#include "compiler/driver/built_unit.h"

#include "compiler/instrument/instrument.h"
#include "format/parcel.h"

#include <llvm-c/Comdat.h>

#include <stdio.h>

llscope_error *built_describe(struct description *description, LLVMModuleRef module,
                              struct unit *unit, bool keeps_text) {
    unit->header.flags |= UNIT_BUILT;
    if (unit->header.probe_bits)
        TRY(instrument_check_target(LLVMGetTarget(module)));
    TRY(describe_module(description, module, unit,
                        (keeps_text ? DESCRIBE_TEXT : DESCRIBE_SITE_TEXT) | DESCRIBE_ACCESSES |
                            DESCRIBE_FLOW |
                            (unit_probes(unit) & LLSCOPE_COLLECT_BLOCKS ? DESCRIBE_REGIONS : 0U) |
                            (unit_probes(unit) & LLSCOPE_COLLECT_MEMORY ? DESCRIBE_CHARGES : 0U)));
    FOR_FUNCTIONS (function, module) {
        if (ir_is_defined(function) && LLVMGetComdat(function) &&
            LLVMGetComdatSelectionKind(LLVMGetComdat(function)) == LLVMAnyComdatSelectionKind)
            unit->functions.items[source_function(unit, function)].flags |= FUNCTION_IN_GROUP;
    }
    return NULL;
}

// The identity leaves out pass times, which differ between compiles.
static llscope_error *identify(struct unit *unit, const struct unit *measured) {
    // Without probes, the object itself has the code.
    unit->code.count = unit->header.probe_bits ? unit->code.count : 1;
    TRY(unit_identify(unit));
    return unit_add_times(unit, measured);
}

llscope_error *built_complete(struct description *description, const struct unit *measured) {
    struct unit *unit = description->unit;
    TRY(unit_add_frames(unit, measured));
    if (!unit->header.probe_bits)
        return identify(unit, measured);
    SCOPED(wrappers_free) wrapper_list allocators = {0};
    TRY(wrappers_add_lines(&allocators, unit_name(unit, unit->header.allocators)));
    struct instrument_options options = {unit_probes(unit), &allocators};
    instrument_name_addresses(description->module, options.collect & LLSCOPE_COLLECT_MEMORY, true);
    TRY(instrument_plan(description, &options));
    TRY(identify(unit, measured));
    return instrument_module(description, &options);
}

bool built_has_code(LLVMModuleRef module) {
    FOR_FUNCTIONS (function, module)
        if (ir_is_defined(function))
            return true;
    return false;
}

static void spell_symbol(const struct unit *unit, char symbol[64]) {
    snprintf(symbol, 64, UNIT_SYMBOL_PREFIX "%lx", unit->header.identity);
}

llscope_error *built_output(const struct description *description, bridge_output *output) {
    struct unit *unit = description->unit;
    SCOPED_TEXT struct text bytes = {0};
    TRY(parcel_append_unit(&bytes, unit));
    bridge_output_section(output, PARCEL_SECTION, NULL, (struct slice){bytes.bytes, bytes.length});
    FOR_ROWS (facts, unit->functions) {
        LLVMValueRef function =
            facts->flags & FUNCTION_IN_GROUP
                ? LLVMGetNamedFunction(description->module, unit_name(unit, facts->symbol))
                : NULL;
        if (!function || !LLVMGetComdat(function))
            continue;
        text_clear(&bytes);
        parcel_append_kept(&bytes, unit, ROW_OF(facts, unit->functions));
        TRY(text_check(&bytes));
        bridge_output_section(output, PARCEL_SECTION, function,
                              (struct slice){bytes.bytes, bytes.length});
    }
    char symbol[64];
    spell_symbol(unit, symbol);
    bridge_output_symbol(output, symbol);
    return NULL;
}

llscope_error *built_assemble(const struct description *description) {
    SCOPED_TEXT struct text bytes = {0};
    SCOPED_TEXT struct text assembly = {0};
    char symbol[64];
    spell_symbol(description->unit, symbol);
    TRY(parcel_append_unit(&bytes, description->unit));
    text_printf(&assembly, "%s = 0\n.pushsection " PARCEL_SECTION ",\"\",%%progbits\n.ascii \"",
                symbol);
    for (size_t i = 0; i < bytes.length; i++) {
        unsigned char byte = (unsigned char)bytes.bytes[i];
        text_append(&assembly,
                    (char[]){'\\', (char)('0' + byte / 64), (char)('0' + byte / 8 % 8),
                             (char)('0' + byte % 8)},
                    4);
    }
    text_add(&assembly, "\"\n.popsection\n");
    TRY(text_check(&assembly));
    LLVMAppendModuleInlineAsm(description->module, assembly.bytes, assembly.length);
    return NULL;
}
