#include "compiler/describe/describe.h"

#include "bridge/ir.h"
#include "compiler/describe/module_text.h"
#include "compiler/describe/source_text.h"
#include "compiler/describe/target.h"
#include "compiler/measure/frontend.h"
#include "compiler/remarks/describe.h"
#include "compiler/types/charges.h"

#include <llvm-c/DebugInfo.h>

#include <stdio.h>

void description_free(struct description *description) {
    source_map_free(&description->sources);
    bridge_listing_destroy(description->listing);
    text_free(&description->line);
    array_free(&description->sites);
    array_free(&description->blocks);
    map_free(&description->variables);
    map_free(&description->call_sites);
}

uint32_t description_add_site(struct description *description, struct unit_site site,
                              struct site_values values) {
    struct unit *unit = description->unit;
    site.instruction = description->instruction;
    if (site.kind >= SITE_READ) {
        values.starts_segment = !description->segment_open;
        description->segment_open = true;
    }
    unit->failed |= !!PUSH(description->sites, values);
    return unit->failed ? 0 : UNIT_ADD(unit, sites, site);
}

static bool makes_no_code(LLVMValueRef instruction) {
    return ir_calls_intrinsic(instruction, "lifetime.end") ||
           ir_calls_intrinsic(instruction, "assume") || LLVMIsABitCastInst(instruction) ||
           ir_calls_intrinsic(instruction, "experimental.noalias") ||
           LLVMIsAExtractValueInst(instruction) || LLVMIsAInsertValueInst(instruction) ||
           LLVMIsATruncInst(instruction) || LLVMIsAPtrToIntInst(instruction) ||
           LLVMIsAIntToPtrInst(instruction) || LLVMIsADbgInfoIntrinsic(instruction);
}

LLVMValueRef block_tail_call(LLVMBasicBlockRef block) {
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    bool jumps = LLVMIsABranchInst(last) && LLVMGetNumSuccessors(last) == 1;
    if (!LLVMIsAReturnInst(last) && !(jumps && block_only_returns(LLVMGetSuccessor(last, 0))))
        return NULL;
    do
        last = LLVMGetPreviousInstruction(last);
    while (last && makes_no_code(last));
    return last && LLVMIsACallInst(last) && LLVMIsTailCall(last) && !ir_intrinsic(last) ? last
                                                                                        : NULL;
}

bool block_only_returns(LLVMBasicBlockRef block) {
    LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
    if (!LLVMIsAReturnInst(last))
        return false;
    for (LLVMValueRef at = ir_first_instruction(block); at != last; at = ir_next_instruction(at)) {
        // The clean-up is recorded in the predecessor, where a phi has no value yet.
        bool ends_local =
            ir_calls_intrinsic(at, "lifetime.end") && LLVMIsAAllocaInst(ir_last_argument(at));
        if (!LLVMIsAPHINode(at) && !ends_local)
            return false;
    }
    return true;
}

static void append_type(struct text *text, LLVMTypeRef type) {
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMIntegerTypeKind)
        text_printf(text, "%c%u,", SIGNATURE_INTEGER, LLVMGetIntTypeWidth(type));
    else if (kind == LLVMPointerTypeKind)
        text_add(text, (const char[]){SIGNATURE_POINTER, ',', '\0'});
    else
        text_add(text, (const char[]){(char)('A' + kind), ',', '\0'});
}

static name_id signature_of(struct unit *unit, LLVMValueRef value) {
    SCOPED_TEXT struct text text = {0};
    if (ir_is_call(value)) {
        append_type(&text, LLVMTypeOf(value));
        for (unsigned i = 0; i < LLVMGetNumArgOperands(value); i++)
            append_type(&text, LLVMTypeOf(LLVMGetOperand(value, i)));
    } else {
        LLVMTypeRef type = LLVMGlobalGetValueType(value);
        append_type(&text, LLVMGetReturnType(type));
        for (unsigned i = 0; i < LLVMCountParams(value); i++)
            append_type(&text, LLVMTypeOf(LLVMGetParam(value, i)));
        // libstdc++'s noop_coroutine leaves out the frame that every coroutine is resumed with.
        if (!LLVMCountParams(value) && strstr(ir_name(value), "__dummy_resume_destroy"))
            append_type(&text, LLVMTypeOf(value));
        text_add(&text, LLVMIsFunctionVarArg(type) ? "*" : "");
    }
    unit->failed |= text.failed;
    return names_intern(&unit->names, text_string(&text));
}

static bool allocates(const char *symbol) {
    return starts_with(symbol, "_Znw") || starts_with(symbol, "_Zna") ||
           is_one_of(symbol, "malloc calloc realloc reallocarray aligned_alloc memalign valloc "
                             "posix_memalign strdup strndup mmap mmap64 mremap");
}

static bool is_function_symbol(LLVMValueRef value) {
    return LLVMIsAFunction(value) || LLVMIsAGlobalIFunc(value) ||
           (LLVMIsAGlobalAlias(value) && is_function_symbol(LLVMAliasGetAliasee(value)));
}

static void describe_call(struct description *description, LLVMValueRef call) {
    struct unit *unit = description->unit;
    LLVMValueRef callee = LLVMGetCalledValue(call);
    struct unit_site site = {.kind = SITE_CALL};
    if (is_function_symbol(callee)) {
        site.callee = source_function(unit, callee);
        site.allocates = allocates(ir_name(callee));
    } else {
        site.kind = SITE_INDIRECT_CALL;
        site.signature = signature_of(unit, call);
    }
    uint32_t row =
        description_add_site(description, site, (struct site_values){.instruction = call});
    unit->failed |= !!map_put(&description->call_sites, KEY(call), row);
}

// One line, without the attachments, whose numbers mean nothing outside the module.
static name_id instruction_text(struct description *description, LLVMValueRef instruction) {
    if (!description->listing)
        description->listing = module_text_create(description->module);
    struct slice printed = bridge_listing_find(description->listing, instruction);
    struct text *line = &description->line;
    text_clear(line);
    bool quoted = false;
    for (size_t start = 0, at = 0; at <= printed.length; at++) {
        const char *rest = printed.bytes + at;
        bool ends = at == printed.length || (!quoted && *rest == ',' && starts_with(rest, ", !"));
        quoted ^= *rest == '"';
        if (!ends && *rest != '\n')
            continue;
        start += strspn(printed.bytes + start, " \n");
        text_add(line, line->length ? " " : "");
        text_append(line, printed.bytes + start, at - MIN_OF(start, at));
        if (ends)
            break;
        start = at;
    }
    description->unit->failed |= line->failed;
    return names_intern(&description->unit->names, text_string(line));
}

// The listing is the whole module's text, so the line stands above the first instruction.
static name_id definition_text(struct description *description, LLVMValueRef function) {
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    const char *start = bridge_listing_find(description->listing, first).bytes;
    while (!starts_with(start, "\ndefine "))
        start--;
    start++;
    size_t length = 0;
    for (bool quoted = false; start[length] != '\n'; length++) {
        quoted ^= start[length] == '"';
        if (!quoted && (starts_with(start + length, " !") || starts_with(start + length, " {\n")))
            break;
    }
    return names_add(&description->unit->names, start, length);
}

// Unnamed arguments, blocks and results are numbered together, in order.
static name_id block_label(struct description *description, LLVMBasicBlockRef block) {
    const char *name = ir_name(LLVMBasicBlockAsValue(block));
    char number[16];
    if (!*name)
        snprintf(number, sizeof number, "%u", description->unnamed_values++);
    return names_intern(&description->unit->names, *name ? name : number);
}

static void describe_block(struct description *description, LLVMBasicBlockRef block,
                           struct unit_block facts, unsigned flags) {
    struct unit *unit = description->unit;
    facts.label = block_label(description, block);
    uint32_t row = UNIT_ADD(unit, blocks, facts);
    unit->failed |= !!PUSH(description->blocks, block);
    description->segment_open = false;
    // Without source lines, only its text can say which instruction a site is.
    bool site_text =
        (flags & DESCRIBE_SITE_TEXT) || !LLVMGetSubprogram(LLVMGetBasicBlockParent(block));
    uint32_t index = 0;
    FOR_INSTRUCTIONS (instruction, block) {
        uint32_t location =
            source_location(&description->sources, LLVMInstructionGetDebugLoc(instruction));
        description->instruction = UNIT_ADD(unit, instructions, {row, index++, 0, location});
        description->unnamed_values +=
            !*ir_name(instruction) && ir_type_kind(instruction) != LLVMVoidTypeKind;
        uint32_t sites_before = unit->sites.count;
        if (flags & DESCRIBE_ACCESSES)
            describe_accesses(description, instruction);
        describe_stack_effects(description, instruction);
        if (ir_is_call(instruction) && !ir_intrinsic(instruction) &&
            !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
            describe_call(description, instruction);
        if ((flags & DESCRIBE_TEXT) || (site_text && unit->sites.count > sites_before))
            unit->instructions.items[description->instruction].text =
                instruction_text(description, instruction);
    }
}

static bool is_address_taken(LLVMValueRef function) {
    FOR_USES (use, function) {
        LLVMValueRef user = LLVMGetUser(use);
        // The callee is a call's last operand.
        if (!ir_is_call(user) ||
            use != LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1))
            return true;
    }
    return false;
}

static bool attribute_has(LLVMValueRef function, const char *key, const char *part) {
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
        function, (unsigned)LLVMAttributeFunctionIndex, key, (unsigned)strlen(key));
    unsigned length = 0;
    const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
    return length && memmem(value, length, part, strlen(part));
}

// What decides the size of a Cortex-M's exception frame.
static unsigned exception_flags(LLVMValueRef function) {
    const char *key = "target-features";
    bool fpu = attribute_has(function, key, "+vfp") || attribute_has(function, key, "+mve");
    return (fpu ? UNIT_USES_FPU : 0U) |
           (attribute_has(function, key, "+8msecext") ? UNIT_SECURE : 0U);
}

static bool shows_sanitizer(LLVMValueRef function) {
    const char *symbol = ir_name(function);
    return ir_has_attribute(function, "safestack") || starts_with(symbol, "__ubsan_handle_") ||
           starts_with(symbol, "__dfsan_") ||
           (starts_with(symbol, "__") &&
            is_one_of(symbol, "__asan_init __hwasan_init __msan_init __tsan_init"));
}

static uint32_t describe_symbol(struct description *description, LLVMValueRef value) {
    struct unit *unit = description->unit;
    uint32_t row = source_function(unit, value);
    LLVMValueRef target = LLVMIsAGlobalAlias(value) ? LLVMAliasGetAliasee(value) : NULL;
    uint32_t alias_of = target ? source_function(unit, target) : 0;
    struct unit_function *function = &unit->functions.items[row];
    function->alias_of = alias_of;
    function->flags |= is_address_taken(value) ? FUNCTION_ADDRESS_TAKEN : 0U;
    function->flags |= LLVMIsAGlobalIFunc(value) ? FUNCTION_IFUNC : 0U;
    if (!LLVMIsAFunction(value))
        return row;
    function->signature = signature_of(unit, value);
    unit->header.flags |= shows_sanitizer(value) ? UNIT_SANITIZED : 0U;
    unit->header.flags |= exception_flags(value);
    LLVMMetadataRef subprogram = ir_is_defined(value) ? LLVMGetSubprogram(value) : NULL;
    if (subprogram) {
        struct source_file_facts file = source_file(&description->sources, subprogram);
        function->path = file.path;
        function->file = file.spelling;
        function->line = LLVMDISubprogramGetLine(subprogram);
        function->flags |= file.system ? FUNCTION_SYSTEM : 0U;
    }
    return row;
}

static void describe_function(struct description *description, LLVMValueRef function,
                              unsigned flags) {
    struct unit_block facts = {.function = describe_symbol(description, function)};
    if (!ir_is_defined(function))
        return;
    description->unnamed_values = 0;
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        description->unnamed_values += !*ir_name(LLVMGetParam(function, i));
    FOR_BLOCKS (block, function) {
        describe_block(description, block, facts, flags);
        facts.index++;
    }
    if (flags & DESCRIBE_TEXT)
        description->unit->functions.items[facts.function].definition =
            definition_text(description, function);
}

static void describe_global(struct description *description, LLVMValueRef global) {
    struct unit *unit = description->unit;
    struct unit_variable variable = {
        .symbol = names_intern(&unit->names, ir_name(global)),
        .local = ir_is_local(global),
        .defined = ir_is_defined(global),
        .constant = LLVMIsGlobalConstant(global) && ir_is_defined(global),
    };
    variable.name = source_variable_name(unit, global, &variable.line);
    // A static local is "function.name".
    const char *dot = strchr(ir_name(global), '.');
    if (dot && starts_with(dot + 1, unit_name(unit, variable.name)))
        variable.function =
            names_add(&unit->names, ir_name(global), (size_t)(dot - ir_name(global)));
    if (LLVMIsThreadLocal(global))
        unit->header.flags |= UNIT_HAS_THREAD_LOCALS;
    uint32_t row = UNIT_ADD(unit, variables, variable);
    unit->failed |= !!map_put(&description->variables, KEY(global), row);
}

llscope_error *describe_module(struct description *description, LLVMModuleRef module,
                               struct unit *unit, unsigned flags) {
    *description =
        (struct description){.unit = unit,
                             .module = module,
                             .knows_addresses = flags & DESCRIBE_ADDRESSES,
                             .layout = LLVMGetModuleDataLayout(module),
                             .target = target_of(LLVMGetTarget(module)),
                             .sources = {.unit = unit, .origin = paths_start(unit, module)}};
    TRY(EXTEND(description->sites, unit->sites.count));
    TRY(EXTEND(description->blocks, unit->blocks.count));
    unit->header.triple = names_intern(&unit->names, LLVMGetTarget(module));
    unit->header.pointer_bytes = LLVMPointerSize(description->layout);
    unit->header.flags |= flags & DESCRIBE_TEXT ? UNIT_HAS_TEXT : 0U;
    ir_name_unnamed(module);
    FOR_GLOBALS (global, module)
        describe_global(description, global);
    FOR_ALIASES (alias, module)
        if (is_function_symbol(alias))
            describe_symbol(description, alias);
    for (LLVMValueRef ifunc = LLVMGetFirstGlobalIFunc(module); ifunc;
         ifunc = LLVMGetNextGlobalIFunc(ifunc))
        describe_symbol(description, ifunc);

    FOR_FUNCTIONS (function, module)
        if (!starts_with(ir_name(function), "llvm."))
            describe_function(description, function, flags);
    // Only a function says in which folder its file was compiled, and so how that was spelled.
    FOR_GLOBALS (global, module) {
        name_id file = source_global_file(&description->sources, global);
        unit->variables.items[map_get(&description->variables, KEY(global))].file = file;
    }
    if (flags & DESCRIBE_CHARGES)
        describe_charges(description);
    if (flags & DESCRIBE_FLOW)
        describe_flow(description);
    TRY(describe_remarks(description, flags & DESCRIBE_REGIONS));
    if ((flags & DESCRIBE_TEXT) || (unit->header.flags & UNIT_HAS_REMARKS))
        TRY(source_text_keep(unit, description->sources.origin.is_here));
    // This comes last, so that the text of a header is not kept only because it took time.
    TRY(frontend_take(module, unit));
    return unit_check(unit);
}
