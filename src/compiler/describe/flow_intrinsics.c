// How intrinsics move addresses. One that is not understood is treated as unseen code.
#include "compiler/describe/flow.h"

#include "compiler/describe/intrinsics.h"
#include "compiler/describe/target.h"

// A longer copy blurs the fields of both objects instead of being followed word by word.
enum { LONGEST_EXACT_COPY = 512 };

// Whatever their attributes say, these keep no address and write none.
static const char harmless[] =
    "lifetime. invariant. launder. strip. prefetch va_end stacksave stackrestore stackprotector "
    "stackguard clear_cache assume fake.use annotation var.annotation ptr.annotation instrprof. "
    "objectsize memset. threadlocal. experimental.noalias. experimental.constrained. allow. "
    "ubsantrap";

// These only move data between their operands, their result and the memory that operands point to.
static const char move_data[] =
    "masked. vp.load vp.store vp.gather vp.scatter experimental.vp.strided. matrix.column. "
    "arm.ldrex arm.ldaex arm.strex arm.stlex arm.neon.vld arm.neon.vst aarch64.ldxr aarch64.ldaxr "
    "aarch64.stxr aarch64.stlxr aarch64.neon.ld aarch64.neon.st aarch64.sve.ld1 aarch64.sve.st1";

// These hand out or take addresses in ways that their attributes do not show.
static const char opaque[] = "read_register read_volatile_register coro. adjust.trampoline "
                             "localrecover eh.recoverfp experimental.gc.";

static void copy_word(struct flow *flow, uint32_t to, uint32_t from, int64_t size, uint32_t field) {
    uint32_t contents = from ? flow_new_node(flow) : 0;
    flow_add_row(flow, FLOW_LOAD, contents, from, size, field);
    flow_add_row(flow, FLOW_STORE, to, contents, size, field);
}

static void copy_memory(struct flow *flow, uint32_t to, uint32_t from, LLVMValueRef length) {
    int64_t word = flow->unit->header.pointer_bytes;
    uint64_t bytes = LLVMIsAConstantInt(length) ? LLVMConstIntGetZExtValue(length) : UINT64_MAX;
    // A copy of one word is how C moves a pointer to a place of another type.
    uint32_t field =
        bytes == (uint64_t)word ? 0 : flow_field(flow, (struct unit_flow_field){FIELD_BYTES});
    if (!from || !to)
        return;
    if (bytes > LONGEST_EXACT_COPY) {
        uint32_t source = flow_derive(flow, FLOW_STRIDE, from, 1);
        copy_word(flow, flow_derive(flow, FLOW_STRIDE, to, 1), source, word, field);
        return;
    }
    for (int64_t at = 0; at < (int64_t)bytes; at += word) {
        uint32_t source = flow_derive(flow, FLOW_OFFSET, from, at);
        copy_word(flow, flow_derive(flow, FLOW_OFFSET, to, at), source,
                  MIN_OF(word, (int64_t)bytes - at), field);
    }
}

// The result may be read through any operand, and any operand stored through any other.
static void mix_memory(struct flow *flow, LLVMValueRef call, uint32_t node) {
    uint32_t addresses = flow_new_node(flow);
    flow_operands(flow, call, addresses, 0, FLOW_STRIDE);
    flow_operands(flow, call, node, 1, FLOW_COPY);
    flow_add(flow, FLOW_LOAD, node, addresses, 1);
    if (intrinsic_effects(call) & INTRINSIC_WRITES)
        flow_add(flow, FLOW_STORE_NUMBER, addresses, addresses, 1);
}

static bool only_loads(LLVMValueRef call) {
    return intrinsic_effects(call) == INTRINSIC_READS && intrinsic_takes_pointer(call) &&
           !has_prefix_in(ir_intrinsic(call), opaque);
}

// Such as the frame's address or the thread pointer.
static bool invents_pointer(LLVMValueRef call) {
    return ir_type_kind(call) == LLVMPointerTypeKind && !intrinsic_takes_pointer(call);
}

void flow_intrinsic(struct flow *flow, LLVMValueRef call, uint32_t node) {
    const char *name = ir_intrinsic(call);
    // A name that LLVM does not know has operands that nothing has checked.
    bool known = LLVMGetIntrinsicID(LLVMGetCalledValue(call));
    uint32_t first = LLVMGetNumArgOperands(call) ? flow_node(flow, LLVMGetOperand(call, 0)) : 0;
    if (known && has_prefix_in(name, harmless)) {
        flow_add(flow, FLOW_COPY, starts_with(name, "objectsize") ? 0 : node, first, 0);
    } else if (known && has_prefix_in(name, "memcpy memmove")) {
        copy_memory(flow, first, flow_node(flow, LLVMGetOperand(call, 1)), LLVMGetOperand(call, 2));
    } else if (known && starts_with(name, "va_start")) {
        flow_add(flow, FLOW_STORE, flow_derive(flow, FLOW_STRIDE, first, 1), flow->extra_arguments,
                 1);
    } else if (known && starts_with(name, "va_copy")) {
        uint32_t list = flow_derive(flow, FLOW_LOAD, flow_node(flow, LLVMGetOperand(call, 1)), 1);
        flow_add(flow, FLOW_STORE, flow_derive(flow, FLOW_STRIDE, first, 1), list, 1);
    } else if (known && (only_loads(call) || has_prefix_in(name, move_data))) {
        mix_memory(flow, call, node);
    } else if (known && !intrinsic_effects(call) && !invents_pointer(call) &&
               !has_prefix_in(name, opaque)) {
        flow_operands(flow, call, node, 0, intrinsic_takes_pointer(call) ? FLOW_STRIDE : FLOW_COPY);
    } else {
        flow_operands(flow, call, 0, 0, FLOW_ESCAPE);
        flow_add(flow, FLOW_UNKNOWN, node, 0, 0);
    }
}
