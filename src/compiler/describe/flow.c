// Writes down how addresses move through a module, for the analysis of indirect calls.
#include "compiler/describe/describe.h"

#include <ctype.h>

// A longer copy blurs the fields of both objects instead of being followed word by word.
enum { LONGEST_EXACT_COPY = 512 };

struct flow {
    struct description *description;
    struct unit *unit;
    LLVMTargetDataRef layout;
    struct map nodes;                 // from a value to 1 + its node
    uint32_t result, extra_arguments; // of the current function
};

static uint32_t new_node(struct flow *flow) {
    return flow->unit->header.node_count++;
}

static void add(struct flow *flow, enum flow_kind kind, uint32_t to, uint32_t from,
                int64_t amount) {
    bool needs_source = kind >= FLOW_ESCAPE && kind <= FLOW_INITIALIZE;
    if (needs_source && (!from || (!to && kind != FLOW_ESCAPE)))
        return;
    if (amount != (int32_t)amount) {
        kind = kind == FLOW_OFFSET ? FLOW_STRIDE : kind;
        amount = kind == FLOW_STRIDE ? 1 : INT32_MAX;
    }
    (void)UNIT_ADD(flow->unit, flows, {kind, to, from, (int32_t)amount});
}

static uint32_t derive(struct flow *flow, enum flow_kind kind, uint32_t from, int64_t amount) {
    if (kind >= FLOW_COPY && (!from || (!amount && (kind == FLOW_OFFSET || kind == FLOW_STRIDE))))
        return from;
    uint32_t node = new_node(flow);
    add(flow, kind, node, from, amount);
    return node;
}

static int64_t size_of(const struct flow *flow, LLVMTypeRef type) {
    if (ir_is_scalable(type))
        return INT32_MAX;
    return LLVMTypeIsSized(type) ? (int64_t)LLVMABISizeOfType(flow->layout, type) : 0;
}

static bool can_hold_address(const struct flow *flow, LLVMValueRef value) {
    LLVMTypeKind kind = ir_type_kind(value);
    return kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind &&
           size_of(flow, LLVMTypeOf(value)) >= flow->unit->header.pointer_bytes;
}

static uint32_t node_of(struct flow *flow, LLVMValueRef value);

// A pointer that a loop moves through an array.
static bool advances_itself(LLVMValueRef address) {
    LLVMValueRef base = LLVMIsAPHINode(LLVMGetOperand(address, 0));
    for (unsigned i = 0; base && i < LLVMCountIncoming(base); i++)
        if (LLVMGetIncomingValue(base, i) == address)
            return true;
    return false;
}

static uint32_t element_address(struct flow *flow, LLVMValueRef address) {
    uint32_t node = node_of(flow, LLVMGetOperand(address, 0));
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    if (ir_is_scalable(type))
        return derive(flow, FLOW_STRIDE, node, 1);
    uint64_t offset = 0;
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(address); i++) {
        LLVMValueRef index = LLVMIsAConstantInt(LLVMGetOperand(address, i));
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            if (!index)
                return derive(flow, FLOW_STRIDE, node, 1);
            unsigned field = (unsigned)LLVMConstIntGetZExtValue(index);
            offset += LLVMOffsetOfElement(flow->layout, type, field);
            type = LLVMStructGetTypeAtIndex(type, field);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        if (index && LLVMGetIntTypeWidth(LLVMTypeOf(index)) <= 64)
            offset += (uint64_t)LLVMConstIntGetSExtValue(index) * (uint64_t)size_of(flow, type);
        else
            node = derive(flow, FLOW_STRIDE, node, size_of(flow, type));
    }
    return derive(flow, advances_itself(address) ? FLOW_STRIDE : FLOW_OFFSET, node,
                  (int64_t)offset);
}

static LLVMOpcode opcode_of(LLVMValueRef value) {
    if (LLVMIsAConstantExpr(value))
        return LLVMGetConstOpcode(value);
    return LLVMGetInstructionOpcode(value);
}

// An address with constants added or masked, as for alignment or a flag in its low bits.
static bool is_adjusted_address(LLVMValueRef integer) {
    for (int depth = 0; depth < 8; depth++) {
        LLVMOpcode opcode = opcode_of(integer);
        if (opcode == LLVMPtrToInt)
            return true;
        if ((opcode != LLVMAdd && opcode != LLVMAnd && opcode != LLVMOr) ||
            !LLVMIsAConstantInt(LLVMGetOperand(integer, 1)))
            return false;
        integer = LLVMGetOperand(integer, 0);
    }
    return false;
}

static void copy_operands(struct flow *flow, LLVMValueRef value, uint32_t node, unsigned first,
                          enum flow_kind kind) {
    unsigned count =
        ir_is_call(value) ? LLVMGetNumArgOperands(value) : (unsigned)LLVMGetNumOperands(value);
    for (unsigned i = first; i < count; i++)
        add(flow, kind, node, node_of(flow, LLVMGetOperand(value, i)), 1);
}

// For instructions and constant expressions alike.
static void compute(struct flow *flow, LLVMValueRef value, uint32_t node) {
    switch (opcode_of(value)) {
    case LLVMGetElementPtr:
        add(flow, FLOW_COPY, node, element_address(flow, value), 0);
        break;
    case LLVMIntToPtr:
        if (!is_adjusted_address(LLVMGetOperand(value, 0)))
            add(flow, FLOW_UNKNOWN, node, 0, 0);
        copy_operands(flow, value, node, 0, FLOW_COPY);
        break;
    case LLVMSub:
        // The distance between two addresses leads to neither, except in a relative table.
        if (opcode_of(LLVMGetOperand(value, 1)) == LLVMPtrToInt) {
            if (LLVMIsAConstant(value))
                add(flow, FLOW_COPY, node, node_of(flow, LLVMGetOperand(value, 0)), 0);
            break;
        }
        __attribute__((fallthrough));
    case LLVMAdd:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        copy_operands(flow, value, node, 0,
                      can_hold_address(flow, value) ? FLOW_STRIDE : FLOW_COPY);
        break;
    default:
        copy_operands(flow, value, node, opcode_of(value) == LLVMSelect, FLOW_COPY);
        break;
    }
}

static uint32_t constant_node(struct flow *flow, LLVMValueRef value) {
    // Strings and tables of numbers are many, and lead nowhere.
    if (LLVMIsAGlobalVariable(value) && LLVMIsGlobalConstant(value) && ir_is_local(value) &&
        LLVMIsAConstantDataSequential(LLVMGetInitializer(value)))
        return 0;
    if (LLVMIsAGlobalVariable(value))
        return derive(flow, FLOW_GLOBAL, 0,
                      (int64_t)map_get(&flow->description->variables, KEY(value)));
    if (LLVMIsAGlobalAlias(value) &&
        LLVMGetTypeKind(LLVMGlobalGetValueType(value)) != LLVMFunctionTypeKind)
        return node_of(flow, LLVMAliasGetAliasee(value));
    if (LLVMIsAGlobalValue(value))
        return derive(flow, FLOW_FUNCTION, 0, source_function(flow->unit, value));
    if (LLVMIsABlockAddress(value) || !LLVMGetNumOperands(value))
        return 0;
    uint32_t node = new_node(flow);
    compute(flow, value, node);
    return node;
}

static bool carries_nothing(LLVMValueRef instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMICmp:
    case LLVMFCmp:
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMSIToFP:
    case LLVMUIToFP:
        return true;
    default:
        return ir_type_kind(instruction) == LLVMVoidTypeKind;
    }
}

static uint32_t node_of(struct flow *flow, LLVMValueRef value) {
    if (LLVMIsAConstantInt(value))
        return 0;
    uint32_t node = (uint32_t)map_get(&flow->nodes, KEY(value));
    if (node)
        return node - 1;
    if (LLVMIsAConstant(value))
        node = constant_node(flow, value);
    else if (LLVMIsAArgument(value) || (LLVMIsAInstruction(value) && !carries_nothing(value)))
        node = new_node(flow);
    flow->unit->failed |= !!map_put(&flow->nodes, KEY(value), node + 1UL);
    return node;
}

static void initialize(struct flow *flow, uint32_t global, uint64_t offset, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    bool is_struct = LLVMIsAConstantStruct(value);
    if (!is_struct && !LLVMIsAConstantArray(value)) {
        uint32_t node = node_of(flow, value);
        if (node)
            add(flow, FLOW_INITIALIZE, derive(flow, FLOW_OFFSET, global, (int64_t)offset), node,
                size_of(flow, type));
        return;
    }
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(value); i++) {
        uint64_t within = is_struct ? LLVMOffsetOfElement(flow->layout, type, i)
                                    : i * (uint64_t)size_of(flow, LLVMGetElementType(type));
        initialize(flow, global, offset + within, LLVMGetOperand(value, i));
    }
}

static void copy_memory(struct flow *flow, uint32_t to, uint32_t from, LLVMValueRef length) {
    int64_t word = flow->unit->header.pointer_bytes;
    uint64_t bytes = LLVMIsAConstantInt(length) ? LLVMConstIntGetZExtValue(length) : UINT64_MAX;
    if (bytes > LONGEST_EXACT_COPY) {
        uint32_t contents = derive(flow, FLOW_LOAD, derive(flow, FLOW_STRIDE, from, 1), word);
        add(flow, FLOW_STORE, derive(flow, FLOW_STRIDE, to, 1), contents, word);
        return;
    }
    for (int64_t at = 0; at < (int64_t)bytes; at += word) {
        int64_t size = MIN_OF(word, (int64_t)bytes - at);
        uint32_t contents = derive(flow, FLOW_LOAD, derive(flow, FLOW_OFFSET, from, at), size);
        add(flow, FLOW_STORE, derive(flow, FLOW_OFFSET, to, at), contents, size);
    }
}

// Any operand may be stored through any other, and the result read through any.
static void mix_memory(struct flow *flow, LLVMValueRef call, uint32_t node) {
    uint32_t addresses = new_node(flow);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        add(flow, FLOW_STRIDE, addresses, node_of(flow, LLVMGetOperand(call, i)), 1);
    if (node) {
        copy_operands(flow, call, node, 1, FLOW_COPY);
        add(flow, FLOW_LOAD, node, addresses, 1);
    } else {
        add(flow, FLOW_STORE, addresses, addresses, 1);
    }
}

static bool is_any_of(const char *name, const char *const *parts) {
    for (; *parts; parts++)
        if (strstr(name, *parts))
            return true;
    return false;
}

static void call_intrinsic(struct flow *flow, LLVMValueRef call, const char *name, uint32_t node) {
    static const char *const use_memory[] = {"load", "store", "gather", "scatter", ".ld",
                                             ".st",  ".vld",  ".vst",   "maskmov", NULL};
    static const char *const opaque[] = {"address",    "read_register", "thread.pointer",
                                         "trampoline", "statepoint",    "patchpoint",
                                         "gc.result",  "coro.",         NULL};
    uint32_t first = LLVMGetNumArgOperands(call) ? node_of(flow, LLVMGetOperand(call, 0)) : 0;
    if (starts_with(name, "memcpy") || starts_with(name, "memmove")) {
        copy_memory(flow, first, node_of(flow, LLVMGetOperand(call, 1)), LLVMGetOperand(call, 2));
    } else if (starts_with(name, "va_start")) {
        add(flow, FLOW_STORE, derive(flow, FLOW_STRIDE, first, 1), flow->extra_arguments, 1);
    } else if (starts_with(name, "va_copy")) {
        uint32_t list = derive(flow, FLOW_LOAD, node_of(flow, LLVMGetOperand(call, 1)), 1);
        add(flow, FLOW_STORE, derive(flow, FLOW_STRIDE, first, 1), list, 1);
    } else if (starts_with(name, "threadlocal") || starts_with(name, "stack") ||
               starts_with(name, "objectsize")) {
        add(flow, FLOW_COPY, starts_with(name, "threadlocal") ? node : 0, first, 0);
    } else if (is_any_of(name, use_memory)) {
        mix_memory(flow, call, node);
    } else if (is_any_of(name, opaque)) {
        copy_operands(flow, call, 0, 0, FLOW_ESCAPE);
        add(flow, FLOW_UNKNOWN, node, 0, 0);
    } else {
        copy_operands(flow, call, node, 0, starts_with(name, "ptrmask") ? FLOW_STRIDE : FLOW_COPY);
    }
}

// Assembly may use any function or variable that it names.
static void escape_names(struct flow *flow, const char *text, size_t length) {
    LLVMModuleRef module = flow->description->module;
    SCOPED_TEXT struct text word = {0};
    for (size_t at = 0; at <= length; at++) {
        if (at < length && (isalnum((unsigned char)text[at]) || text[at] == '_')) {
            text_append(&word, text + at, 1);
            continue;
        }
        LLVMValueRef named = word.length ? LLVMGetNamedFunction(module, word.bytes) : NULL;
        named = named || !word.length ? named : LLVMGetNamedGlobal(module, word.bytes);
        if (named)
            add(flow, FLOW_ESCAPE, 0, node_of(flow, named), 0);
        text_clear(&word);
    }
    flow->unit->failed |= word.failed;
}

static void call(struct flow *flow, LLVMValueRef instruction, uint32_t node) {
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    if (ir_intrinsic(instruction)) {
        call_intrinsic(flow, instruction, ir_intrinsic(instruction), node);
        return;
    }
    if (LLVMIsAInlineAsm(callee)) {
        size_t length = 0;
        const char *text = LLVMGetInlineAsmAsmString(callee, &length);
        escape_names(flow, text, length);
        copy_operands(flow, instruction, 0, 0, FLOW_ESCAPE);
        if (node)
            add(flow, FLOW_UNKNOWN, node, 0, 0);
        return;
    }
    // Finding a node may add rows, and none may come between a call and its arguments.
    unsigned count = LLVMGetNumArgOperands(instruction);
    for (unsigned i = 0; i < count; i++)
        node_of(flow, LLVMGetOperand(instruction, i));
    int64_t site = (int64_t)map_get(&flow->description->call_sites, KEY(instruction));
    // A result too narrow for an address is not followed, or every status code would carry one.
    add(flow, FLOW_CALL, can_hold_address(flow, instruction) ? node : 0, node_of(flow, callee),
        site);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef argument = LLVMGetOperand(instruction, i);
        add(flow, FLOW_ARGUMENT, 0, node_of(flow, argument), can_hold_address(flow, argument));
    }
}

static void load_and_store(struct flow *flow, LLVMValueRef address, uint32_t loaded,
                           LLVMValueRef stored, LLVMTypeRef type) {
    uint32_t pointer = node_of(flow, address);
    add(flow, FLOW_LOAD, loaded, pointer, size_of(flow, type));
    add(flow, FLOW_STORE, pointer, stored ? node_of(flow, stored) : 0, size_of(flow, type));
}

static void follow(struct flow *flow, LLVMValueRef instruction) {
    uint32_t node = node_of(flow, instruction);
    unsigned count = (unsigned)LLVMGetNumOperands(instruction);
    LLVMValueRef first = count ? LLVMGetOperand(instruction, 0) : NULL;
    LLVMValueRef last = count ? LLVMGetOperand(instruction, count - 1) : NULL;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
        add(flow, FLOW_OBJECT, node, 0, 0);
        break;
    case LLVMLoad:
        load_and_store(flow, first, node, NULL, LLVMTypeOf(instruction));
        break;
    case LLVMStore:
        load_and_store(flow, last, 0, first, LLVMTypeOf(first));
        break;
    case LLVMAtomicRMW:
        if (LLVMGetAtomicRMWBinOp(instruction) != LLVMAtomicRMWBinOpXchg &&
            can_hold_address(flow, last))
            add(flow, FLOW_STRIDE, node, node, 1);
        __attribute__((fallthrough));
    case LLVMAtomicCmpXchg:
        load_and_store(flow, first, node, last, LLVMTypeOf(last));
        break;
    case LLVMVAArg:
        add(flow, FLOW_LOAD, node, derive(flow, FLOW_LOAD, node_of(flow, first), 1), 1);
        break;
    case LLVMLandingPad:
        add(flow, FLOW_UNKNOWN, node, 0, 0);
        break;
    case LLVMRet:
        add(flow, FLOW_COPY, flow->result, first ? node_of(flow, first) : 0, 0);
        break;
    case LLVMCall:
    case LLVMInvoke:
    case LLVMCallBr:
        call(flow, instruction, node);
        break;
    default:
        if (node)
            compute(flow, instruction, node);
        break;
    }
}

static bool has_own_section(LLVMValueRef global) {
    const char *section = LLVMGetSection(global);
    return section && *section && !starts_with(section, ".text") &&
           !starts_with(section, ".data") && !starts_with(section, ".rodata") &&
           !starts_with(section, ".bss");
}

static void follow_function(struct flow *flow, LLVMValueRef function) {
    bool variadic = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
    uint32_t extra = variadic ? new_node(flow) : 0;
    flow->result = new_node(flow);
    flow->extra_arguments = 0;
    if (variadic) {
        flow->extra_arguments = derive(flow, FLOW_STRIDE, derive(flow, FLOW_OBJECT, 0, 0), 1);
        add(flow, FLOW_STORE, flow->extra_arguments, extra, 1);
        // What is passed by value arrives as its contents.
        add(flow, FLOW_STORE, flow->extra_arguments, derive(flow, FLOW_LOAD, extra, 64), 1);
    }
    if (LLVMHasPersonalityFn(function))
        add(flow, FLOW_ESCAPE, 0, node_of(flow, LLVMGetPersonalityFn(function)), 0);
    add(flow, FLOW_BODY, flow->result, extra, source_function(flow->unit, function));
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        add(flow, FLOW_PARAMETER, node_of(flow, parameter), 0, can_hold_address(flow, parameter));
    }
    FOR_BLOCKS (block, function)
        FOR_INSTRUCTIONS (instruction, block)
            follow(flow, instruction);
}

void describe_flow(struct description *description) {
    struct flow flow = {description, description->unit, description->layout};
    flow.unit->header.node_count = 1;
    FOR_GLOBALS (global, description->module) {
        if (LLVMGetInitializer(global))
            initialize(&flow, node_of(&flow, global), 0, LLVMGetInitializer(global));
        // The linker and the loader reach these without their names.
        if (starts_with(ir_name(global), "llvm.") || has_own_section(global) ||
            LLVMIsExternallyInitialized(global))
            add(&flow, FLOW_ESCAPE, 0, node_of(&flow, global), 0);
    }
    // Another file may use the variable under its alias, which it takes for an unseen variable.
    FOR_ALIASES (alias, description->module)
        if (!ir_is_local(alias) &&
            LLVMGetTypeKind(LLVMGlobalGetValueType(alias)) != LLVMFunctionTypeKind)
            add(&flow, FLOW_ESCAPE, 0, node_of(&flow, alias), 0);
    for (LLVMValueRef ifunc = LLVMGetFirstGlobalIFunc(description->module); ifunc;
         ifunc = LLVMGetNextGlobalIFunc(ifunc))
        add(&flow, FLOW_ESCAPE, 0, node_of(&flow, LLVMGetGlobalIFuncResolver(ifunc)), 0);
    size_t length = 0;
    const char *assembly = LLVMGetModuleInlineAsm(description->module, &length);
    escape_names(&flow, assembly, length);
    FOR_FUNCTIONS (function, description->module)
        if (ir_is_defined(function))
            follow_function(&flow, function);
    map_free(&flow.nodes);
}
