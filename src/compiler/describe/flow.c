// Writes down how addresses move through a module, for the analysis of indirect calls.
#include "compiler/describe/flow.h"

#include <stdio.h>

void flow_add_row(struct flow *flow, enum flow_kind kind, uint32_t to, uint32_t from,
                  int64_t amount, uint32_t field) {
    bool needs_source = kind >= FLOW_ESCAPE && kind <= FLOW_INITIALIZE && kind != FLOW_STORE_NUMBER;
    bool needs_result = kind <= FLOW_INITIALIZE && kind != FLOW_ESCAPE && kind != FLOW_CUT;
    if ((needs_source && !from) || (needs_result && !to))
        return;
    if (amount != (int32_t)amount) {
        kind = kind == FLOW_OFFSET ? FLOW_STRIDE : kind;
        amount = kind == FLOW_STRIDE ? 1 : INT32_MAX;
    }
    (void)UNIT_ADD(flow->unit, flows, {kind, to, from, (int32_t)amount, field});
}

uint32_t flow_derive(struct flow *flow, enum flow_kind kind, uint32_t from, int64_t amount) {
    if (kind >= FLOW_COPY && (!from || (!amount && (kind == FLOW_OFFSET || kind == FLOW_STRIDE))))
        return from;
    uint32_t node = flow_new_node(flow);
    flow_add(flow, kind, node, from, amount);
    return node;
}

int64_t flow_size(const struct flow *flow, LLVMTypeRef type) {
    if (ir_is_scalable(type))
        return INT32_MAX;
    return LLVMTypeIsSized(type) ? (int64_t)LLVMABISizeOfType(flow->layout, type) : 0;
}

static bool can_hold_address(const struct flow *flow, LLVMValueRef value) {
    LLVMTypeKind kind = ir_type_kind(value);
    return kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind &&
           flow_size(flow, LLVMTypeOf(value)) >= flow->unit->header.pointer_bytes;
}

// A pointer that a loop moves through an array.
static bool advances_itself(LLVMValueRef address) {
    LLVMValueRef base = LLVMIsAPHINode(LLVMGetOperand(address, 0));
    for (unsigned i = 0; base && i < LLVMCountIncoming(base); i++)
        if (LLVMGetIncomingValue(base, i) == address)
            return true;
    return false;
}

static uint32_t element_address(struct flow *flow, LLVMValueRef address) {
    uint32_t node = flow_node(flow, LLVMGetOperand(address, 0));
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    if (ir_is_scalable(type))
        return flow_derive(flow, FLOW_STRIDE, node, 1);
    uint64_t offset = 0;
    for (unsigned i = 1; i < (unsigned)LLVMGetNumOperands(address); i++) {
        LLVMValueRef index = LLVMIsAConstantInt(LLVMGetOperand(address, i));
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            if (!index)
                return flow_derive(flow, FLOW_STRIDE, node, 1);
            unsigned field = (unsigned)LLVMConstIntGetZExtValue(index);
            offset += LLVMOffsetOfElement(flow->layout, type, field);
            type = LLVMStructGetTypeAtIndex(type, field);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        if (index && LLVMGetIntTypeWidth(LLVMTypeOf(index)) <= 64)
            offset += (uint64_t)LLVMConstIntGetSExtValue(index) * (uint64_t)flow_size(flow, type);
        else
            node = flow_derive(flow, FLOW_STRIDE, node, flow_size(flow, type));
    }
    return flow_derive(flow, advances_itself(address) ? FLOW_STRIDE : FLOW_OFFSET, node,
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

// Whether the address is a vtable's, plus an offset that comes from the integer.
static bool is_indexed_by(LLVMValueRef address, LLVMValueRef integer) {
    for (; LLVMIsAGetElementPtrInst(address); address = LLVMGetOperand(address, 0)) {
        LLVMValueRef index = LLVMGetOperand(address, (unsigned)LLVMGetNumOperands(address) - 1);
        for (int depth = 0; depth < 4 && index != integer; depth++)
            if (LLVMIsACastInst(index) || LLVMIsABinaryOperator(index))
                index = LLVMGetOperand(index, 0);
        if (index == integer)
            return true;
    }
    return false;
}

// A C++ pointer to a member function is an integer: either an address, or an offset in a vtable.
// A call of one chooses between the cast and a load from that offset.
static bool casts_member_pointer(LLVMValueRef cast) {
    LLVMUseRef use = LLVMIsAInstruction(cast) ? LLVMGetFirstUse(cast) : NULL;
    LLVMValueRef choice = use && !LLVMGetNextUse(use) ? LLVMIsAPHINode(LLVMGetUser(use)) : NULL;
    for (unsigned i = 0; choice && i < LLVMCountIncoming(choice); i++) {
        LLVMValueRef load = LLVMIsALoadInst(LLVMGetIncomingValue(choice, i));
        if (load && is_indexed_by(LLVMGetOperand(load, 0), LLVMGetOperand(cast, 0)))
            return true;
    }
    return false;
}

// Whether the result has only some bits of an operand, or has them in another form.
static bool cuts(const struct flow *flow, LLVMValueRef value) {
    LLVMValueRef mask = NULL;
    switch (opcode_of(value)) {
    case LLVMAnd:
        mask = LLVMIsAConstantInt(LLVMGetOperand(value, 1));
        return !mask || LLVMGetIntTypeWidth(LLVMTypeOf(mask)) > 64 ||
               LLVMConstIntGetSExtValue(mask) >= 0;
    case LLVMLShr:
    case LLVMAShr:
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        return true;
    case LLVMTrunc:
    case LLVMPtrToInt:
    case LLVMBitCast:
    case LLVMExtractElement:
        return !can_hold_address(flow, value);
    default:
        return false;
    }
}

void flow_operands(struct flow *flow, LLVMValueRef value, uint32_t node, unsigned first,
                   enum flow_kind kind) {
    unsigned count =
        ir_is_call(value) ? LLVMGetNumArgOperands(value) : (unsigned)LLVMGetNumOperands(value);
    for (unsigned i = first; i < count; i++)
        flow_add(flow, kind, node, flow_node(flow, LLVMGetOperand(value, i)), 1);
}

// For instructions and constant expressions alike.
static void compute(struct flow *flow, LLVMValueRef value, uint32_t node) {
    if (cuts(flow, value))
        flow_operands(flow, value, 0, 0, FLOW_CUT);
    switch (opcode_of(value)) {
    case LLVMGetElementPtr:
        flow_add(flow, FLOW_COPY, node, element_address(flow, value), 0);
        break;
    case LLVMIntToPtr:
        if (!is_adjusted_address(LLVMGetOperand(value, 0)) && !casts_member_pointer(value)) {
            flow_add(flow, FLOW_UNKNOWN, node, 0, 0);
            flow_add(flow, FLOW_REBUILD, LLVMIsAConstant(value) ? 0 : node, 0, 0);
        }
        flow_operands(flow, value, node, 0, FLOW_COPY);
        break;
    case LLVMSub:
        // The distance between two addresses leads to neither, except in a relative table.
        if (opcode_of(LLVMGetOperand(value, 1)) == LLVMPtrToInt) {
            if (LLVMIsAConstant(value))
                flow_add(flow, FLOW_COPY, node, flow_node(flow, LLVMGetOperand(value, 0)), 0);
            break;
        }
        __attribute__((fallthrough));
    case LLVMAdd:
    case LLVMAnd:
    case LLVMOr:
    case LLVMXor:
        flow_operands(flow, value, node, 0,
                      can_hold_address(flow, value) ? FLOW_STRIDE : FLOW_COPY);
        break;
    default:
        flow_operands(flow, value, node, opcode_of(value) == LLVMSelect, FLOW_COPY);
        break;
    }
}

static uint32_t constant_node(struct flow *flow, LLVMValueRef value) {
    // Strings and tables of numbers are many, and lead nowhere.
    if (LLVMIsAGlobalVariable(value) && LLVMIsGlobalConstant(value) && ir_is_local(value) &&
        LLVMIsAConstantDataSequential(LLVMGetInitializer(value)))
        return 0;
    // Every vtable leads to one of the C++ library's own, which only that library calls through.
    if (LLVMIsAGlobalVariable(value) && LLVMIsDeclaration(value) &&
        starts_with(ir_name(value), "_ZTVN10__cxxabiv1"))
        return 0;
    if (LLVMIsAGlobalVariable(value))
        return flow_derive(flow, FLOW_GLOBAL, 0,
                           (int64_t)map_get(&flow->description->variables, KEY(value)));
    if (LLVMIsAGlobalAlias(value) &&
        LLVMGetTypeKind(LLVMGlobalGetValueType(value)) != LLVMFunctionTypeKind)
        return flow_node(flow, LLVMAliasGetAliasee(value));
    if (LLVMIsAGlobalValue(value))
        return flow_derive(flow, FLOW_FUNCTION, 0, source_function(flow->unit, value));
    if (LLVMIsABlockAddress(value) || !LLVMGetNumOperands(value))
        return 0;
    uint32_t node = flow_new_node(flow);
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

uint32_t flow_node(struct flow *flow, LLVMValueRef value) {
    if (LLVMIsAConstantInt(value))
        return 0;
    uint32_t node = (uint32_t)map_get(&flow->nodes, KEY(value));
    if (node)
        return node - 1;
    if (LLVMIsAConstant(value))
        node = constant_node(flow, value);
    else if (LLVMIsAArgument(value) || (LLVMIsAInstruction(value) && !carries_nothing(value)))
        node = flow_new_node(flow);
    flow->unit->failed |= !!map_put(&flow->nodes, KEY(value), node + 1UL);
    return node;
}

// Whether the last fixed argument is a constant that, as a format of printf's, prints no pointer.
static bool has_plain_format(LLVMValueRef call) {
    LLVMTypeRef type = LLVMGetCalledFunctionType(call);
    if (!LLVMIsFunctionVarArg(type) || !LLVMCountParamTypes(type))
        return false;
    LLVMValueRef global =
        LLVMIsAGlobalVariable(LLVMGetOperand(call, LLVMCountParamTypes(type) - 1));
    LLVMValueRef text = global && LLVMIsGlobalConstant(global) ? LLVMGetInitializer(global) : NULL;
    if (!text || !LLVMIsAConstantDataSequential(text) || !LLVMIsConstantString(text))
        return false;
    size_t length = 0;
    const char *format = LLVMGetAsString(text, &length);
    bool converting = false;
    for (size_t at = 0; at < length; at++) {
        if (converting && format[at] == 'p')
            return false;
        converting =
            converting ? !!strchr("0123456789$#+-. '*hljzt", format[at]) : format[at] == '%';
    }
    return true;
}

static unsigned argument_flags(const struct flow *flow, LLVMValueRef value, bool plain_format) {
    if (ir_type_kind(value) == LLVMPointerTypeKind)
        return ARGUMENT_WIDE | ARGUMENT_POINTER | (plain_format ? ARGUMENT_NOT_PRINTED : 0U);
    return can_hold_address(flow, value) ? ARGUMENT_WIDE : 0U;
}

// Hosts call what they have compiled or linked by its address. The reader finds what is there.
static uint32_t callee_node(struct flow *flow, LLVMValueRef callee, int64_t site) {
    LLVMValueRef address = LLVMIsAConstantExpr(callee) && LLVMGetConstOpcode(callee) == LLVMIntToPtr
                               ? LLVMIsAConstantInt(LLVMGetOperand(callee, 0))
                               : NULL;
    if (!address || !flow->description->knows_addresses ||
        LLVMGetIntTypeWidth(LLVMTypeOf(address)) > 64)
        return flow_node(flow, callee);
    char symbol[24];
    int length = snprintf(symbol, sizeof symbol, "0x%llx", LLVMConstIntGetZExtValue(address));
    uint32_t row = unit_function_named(flow->unit, symbol, (size_t)length);
    if (row) {
        flow->unit->functions.items[row].flags |= FUNCTION_AT_ADDRESS;
        flow->unit->functions.items[row].signature = flow->unit->sites.items[site].signature;
    }
    return flow_derive(flow, FLOW_FUNCTION, 0, row);
}

static void call(struct flow *flow, LLVMValueRef instruction, uint32_t node) {
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    if (ir_intrinsic(instruction)) {
        flow_intrinsic(flow, instruction, node);
        return;
    }
    if (LLVMIsAInlineAsm(callee)) {
        size_t length = 0;
        const char *text = LLVMGetInlineAsmAsmString(callee, &length);
        flow_assembly(flow, text, length);
        flow_operands(flow, instruction, 0, 0, FLOW_ESCAPE);
        if (node)
            flow_add(flow, FLOW_UNKNOWN, node, 0, 0);
        return;
    }
    // Finding a node may add rows, and none may come between a call and its arguments.
    unsigned count = LLVMGetNumArgOperands(instruction);
    for (unsigned i = 0; i < count; i++)
        flow_node(flow, LLVMGetOperand(instruction, i));
    int64_t site = (int64_t)map_get(&flow->description->call_sites, KEY(instruction));
    // A result too narrow for an address is not followed, or every status code would carry one.
    flow_add(flow, FLOW_CALL, can_hold_address(flow, instruction) ? node : 0,
             callee_node(flow, callee, site), site);
    bool plain = has_plain_format(instruction);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef argument = LLVMGetOperand(instruction, i);
        flow_add(flow, FLOW_ARGUMENT, 0, flow_node(flow, argument),
                 argument_flags(flow, argument, plain));
    }
}

static bool is_number(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
        type = LLVMGetElementType(type);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMIntegerTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

// A whole word that is only moved has no pieces but those that its source had.
static bool is_computed_number(const struct flow *flow, LLVMValueRef value) {
    bool moved = LLVMIsALoadInst(value) || LLVMIsAPtrToIntInst(value);
    return is_number(LLVMTypeOf(value)) && !LLVMIsAConstant(value) &&
           !(moved && flow_size(flow, LLVMTypeOf(value)) >= flow->unit->header.pointer_bytes);
}

// A device that is sent a character does not get the addresses that lay beside it.
static bool sends_piece(const struct flow *flow, LLVMValueRef access, LLVMValueRef value) {
    if (LLVMIsAZExtInst(value) || LLVMIsASExtInst(value))
        value = LLVMGetOperand(value, 0);
    return LLVMIsAStoreInst(access) && LLVMGetVolatile(access) && !can_hold_address(flow, value);
}

static void load_and_store(struct flow *flow, LLVMValueRef access, LLVMValueRef address,
                           uint32_t loaded, LLVMValueRef stored) {
    LLVMTypeRef type = LLVMTypeOf(stored ? stored : access);
    uint32_t pointer = flow_node(flow, address);
    uint32_t value = stored && !sends_piece(flow, access, stored) ? flow_node(flow, stored) : 0;
    bool computed = stored && is_computed_number(flow, stored);
    if (!pointer || (!loaded && !value && !computed))
        return;
    int64_t bytes = flow_size(flow, type);
    uint32_t field = flow_field_of(flow, access, address, type);
    flow_add_row(flow, is_number(type) ? FLOW_LOAD_NUMBER : FLOW_LOAD, loaded, pointer, bytes,
                 field);
    flow_add_row(flow, computed ? FLOW_STORE_NUMBER : FLOW_STORE, pointer, value, bytes, field);
}

static void follow(struct flow *flow, LLVMValueRef instruction) {
    uint32_t node = flow_node(flow, instruction);
    unsigned count = (unsigned)LLVMGetNumOperands(instruction);
    LLVMValueRef first = count ? LLVMGetOperand(instruction, 0) : NULL;
    LLVMValueRef last = count ? LLVMGetOperand(instruction, count - 1) : NULL;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
        flow_add(flow, FLOW_OBJECT, node, 0, 0);
        break;
    case LLVMLoad:
        load_and_store(flow, instruction, first, node, NULL);
        break;
    case LLVMStore:
        load_and_store(flow, instruction, last, 0, first);
        break;
    case LLVMAtomicRMW:
        if (LLVMGetAtomicRMWBinOp(instruction) != LLVMAtomicRMWBinOpXchg &&
            can_hold_address(flow, last))
            flow_add(flow, FLOW_STRIDE, node, node, 1);
        __attribute__((fallthrough));
    case LLVMAtomicCmpXchg:
        load_and_store(flow, instruction, first, node, last);
        break;
    case LLVMVAArg:
        flow_add(flow, FLOW_LOAD, node, flow_derive(flow, FLOW_LOAD, flow_node(flow, first), 1), 1);
        break;
    case LLVMLandingPad:
        flow_add(flow, FLOW_UNKNOWN, node, 0, 0);
        break;
    case LLVMRet:
        flow_add(flow, FLOW_COPY, flow->result, first ? flow_node(flow, first) : 0, 0);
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

static void follow_function(struct flow *flow, LLVMValueRef function) {
    bool variadic = LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
    uint32_t extra = variadic ? flow_new_node(flow) : 0;
    flow->result = flow_new_node(flow);
    flow->extra_arguments = 0;
    if (variadic) {
        flow->extra_arguments =
            flow_derive(flow, FLOW_STRIDE, flow_derive(flow, FLOW_OBJECT, 0, 0), 1);
        flow_add(flow, FLOW_STORE, flow->extra_arguments, extra, 1);
        // What is passed by value arrives as its contents.
        flow_add(flow, FLOW_STORE, flow->extra_arguments, flow_derive(flow, FLOW_LOAD, extra, 64),
                 1);
    }
    if (LLVMHasPersonalityFn(function))
        flow_add(flow, FLOW_ESCAPE, 0, flow_node(flow, LLVMGetPersonalityFn(function)), 0);
    flow_add(flow, FLOW_BODY, flow->result, extra, source_function(flow->unit, function));
    for (unsigned i = 0; i < LLVMCountParams(function); i++) {
        LLVMValueRef parameter = LLVMGetParam(function, i);
        flow_add(flow, FLOW_PARAMETER, flow_node(flow, parameter), 0,
                 argument_flags(flow, parameter, false));
    }
    // Its assembly finds the arguments in their registers.
    if (ir_has_attribute(function, "naked")) {
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            flow_add(flow, FLOW_ESCAPE, 0, flow_node(flow, LLVMGetParam(function, i)), 0);
        flow_add(flow, FLOW_UNKNOWN, flow->result, 0, 0);
    }
    FOR_BLOCKS (block, function)
        FOR_INSTRUCTIONS (instruction, block)
            follow(flow, instruction);
}

void describe_flow(struct description *description) {
    struct flow flow = {description, description->unit, description->layout};
    flow.unit->header.node_count = 1;
    flow_fields_start(&flow);
    flow_globals(&flow);
    FOR_FUNCTIONS (function, description->module)
        if (ir_is_defined(function))
            follow_function(&flow, function);
    map_free(&flow.nodes);
    map_free(&flow.mentioned);
    flow_fields_free(&flow);
}
