// Works out what a call of the C library has touched, by the rules of describe/library_accesses.h.
//
// All of it comes after the call, so a bad pointer faults in the library as it always did. Where
// the result does not tell a length, a probe reads again what the function has just read or
// written.
#include "compiler/instrument/emit.h"

#include "bridge/edges.h"
#include "compiler/describe/library_accesses.h"

#include <llvm-c/DebugInfo.h>

struct lengths {
    struct emitter *emitter;
    LLVMBuilderRef builder;
    LLVMValueRef call;
    struct library_call facts;
    LLVMValueRef counts;                   // false if it failed, or was the program's own function
    LLVMValueRef limit;                    // all ones where there is none
    LLVMValueRef strings[2], equal_length; // each is measured once
};

static LLVMValueRef word(const struct lengths *lengths, uint64_t value) {
    return LLVMConstInt(LLVMInt64TypeInContext(lengths->emitter->context), value, false);
}

static LLVMValueRef argument(const struct lengths *lengths, unsigned number) {
    return LLVMGetOperand(lengths->call, number);
}

static LLVMValueRef plus(const struct lengths *lengths, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildAdd(lengths->builder, a, b, "");
}

static LLVMValueRef minus(const struct lengths *lengths, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildSub(lengths->builder, a, b, "");
}

static LLVMValueRef and_one(const struct lengths *lengths, LLVMValueRef value) {
    return plus(lengths, value, word(lengths, 1));
}

static LLVMValueRef only_if(const struct lengths *lengths, LLVMValueRef holds, LLVMValueRef value) {
    return LLVMBuildSelect(lengths->builder, holds, value, word(lengths, 0), "");
}

static LLVMValueRef within_limit(const struct lengths *lengths, LLVMValueRef value) {
    if (!lengths->facts.limit)
        return value;
    LLVMValueRef is_less = LLVMBuildICmp(lengths->builder, LLVMIntULT, value, lengths->limit, "");
    return LLVMBuildSelect(lengths->builder, is_less, value, lengths->limit, "");
}

// By whether the result is other than null or 0.
static LLVMValueRef by_result(const struct lengths *lengths, LLVMValueRef if_any,
                              LLVMValueRef if_none) {
    return LLVMBuildSelect(lengths->builder, LLVMBuildIsNull(lengths->builder, lengths->call, ""),
                           if_none, if_any, "");
}

// The characters that lie between an argument and the result.
static LLVMValueRef result_index(const struct lengths *lengths, unsigned subject) {
    LLVMBuilderRef builder = lengths->builder;
    LLVMTypeRef type = LLVMTypeOf(lengths->limit);
    LLVMValueRef bytes = minus(lengths, LLVMBuildPtrToInt(builder, lengths->call, type, ""),
                               LLVMBuildPtrToInt(builder, argument(lengths, subject), type, ""));
    return LLVMBuildLShr(
        builder, bytes, word(lengths, (uint64_t)__builtin_ctz(lengths->facts.character_bytes)), "");
}

static LLVMValueRef scan(const struct lengths *lengths, unsigned subject, LLVMValueRef limit) {
    return lengths->emitter->probes->lengths->string_length(
        lengths->emitter, argument(lengths, subject), only_if(lengths, lengths->counts, limit),
        lengths->facts.character_bytes);
}

// Without the NUL.
static LLVMValueRef string_length(struct lengths *lengths, unsigned subject) {
    if (!lengths->strings[subject])
        lengths->strings[subject] = scan(lengths, subject, lengths->limit);
    return lengths->strings[subject];
}

// A search that has found something may not have read the rest, which then need not be there.
static LLVMValueRef unless_found(const struct lengths *lengths, LLVMValueRef if_found) {
    LLVMValueRef whole = scan(lengths, 0, by_result(lengths, word(lengths, 0), lengths->limit));
    return by_result(lengths, if_found, and_one(lengths, whole));
}

static LLVMValueRef length_before_appending(struct lengths *lengths, unsigned subject) {
    if (!lengths->strings[0])
        lengths->strings[0] = scan(lengths, 0, word(lengths, UINT64_MAX));
    LLVMValueRef added = string_length(lengths, subject);
    LLVMValueRef has_grown =
        LLVMBuildICmp(lengths->builder, LLVMIntUGE, lengths->strings[0], added, "");
    return only_if(lengths, has_grown, minus(lengths, lengths->strings[0], added));
}

static LLVMValueRef compare(const struct lengths *lengths, LLVMValueRef limit,
                            enum comparison comparison) {
    return lengths->emitter->probes->lengths->equal_length(
        lengths->emitter, argument(lengths, 0), argument(lengths, 1),
        only_if(lengths, lengths->counts, limit), lengths->facts.character_bytes, comparison);
}

static LLVMValueRef equal_length(const struct lengths *lengths, enum length_rule rule) {
    LLVMValueRef none = word(lengths, 0);
    if (rule == LENGTH_EQUAL_STRINGS)
        return compare(lengths, lengths->limit, COMPARE_STRINGS);
    LLVMValueRef if_different = by_result(lengths, lengths->limit, none);
    if (rule == LENGTH_EQUAL_BYTES)
        return by_result(lengths, compare(lengths, if_different, COMPARE_BYTES), lengths->limit);
    // The locale may have more letters than the probe knows, but not in strings that are equal.
    LLVMValueRef whole = scan(lengths, 0, by_result(lengths, none, lengths->limit));
    return by_result(lengths, compare(lengths, if_different, COMPARE_LETTERS),
                     within_limit(lengths, and_one(lengths, whole)));
}

// A pattern that is longer than the text is not looked for.
static LLVMValueRef if_pattern_fits(const struct lengths *lengths, LLVMValueRef length) {
    return only_if(
        lengths,
        LLVMBuildICmp(lengths->builder, LLVMIntULE, lengths->facts.size, lengths->limit, ""),
        length);
}

// In characters. `*skipped` gets those between the site's address and the access, if there are any.
static LLVMValueRef length_of(struct lengths *lengths, struct library_access access,
                              LLVMValueRef *skipped) {
    LLVMValueRef result = lengths->call;
    LLVMValueRef size = lengths->facts.size;
    switch ((enum length_rule)access.rule) {
    case LENGTH_LIMIT:
        return lengths->limit;
    case LENGTH_OF_ITEMS:
        // With MSG_TRUNC, recv returns more than it has stored, and needs no buffer.
        result = only_if(
            lengths, LLVMBuildIsNotNull(lengths->builder, argument(lengths, access.pointer), ""),
            within_limit(lengths, result));
        return size ? LLVMBuildMul(lengths->builder, result, size, "") : result;
    case LENGTH_COUNTED:
        return within_limit(lengths, and_one(lengths, result));
    case LENGTH_OF_LINE:
        *skipped = lengths->emitter->probes->lengths->load(
            lengths->emitter, argument(lengths, access.pointer),
            only_if(lengths, lengths->counts, word(lengths, 1)));
        return and_one(lengths, result);
    case LENGTH_OF_STRING:
        return within_limit(lengths, and_one(lengths, string_length(lengths, access.subject)));
    case LENGTH_TERMINATED:
        return and_one(lengths, string_length(lengths, access.subject));
    case LENGTH_APPENDED_TO:
        return and_one(lengths, length_before_appending(lengths, access.subject));
    case LENGTH_APPENDED:
        *skipped = length_before_appending(lengths, access.subject);
        return and_one(lengths, string_length(lengths, access.subject));
    case LENGTH_EQUAL_BYTES:
    case LENGTH_EQUAL_STRINGS:
    case LENGTH_EQUAL_LETTERS:
        if (!lengths->equal_length)
            lengths->equal_length = equal_length(lengths, access.rule);
        return lengths->equal_length;
    case LENGTH_TO_RESULT:
        return by_result(lengths, result_index(lengths, access.subject), lengths->limit);
    case LENGTH_TO_BYTE:
        return by_result(lengths, and_one(lengths, result_index(lengths, 0)), lengths->limit);
    case LENGTH_BACK_TO_BYTE:
        *skipped = by_result(lengths, result_index(lengths, 0), word(lengths, 0));
        return minus(lengths, lengths->limit, *skipped);
    case LENGTH_TO_CHARACTER:
        return unless_found(lengths, and_one(lengths, result_index(lengths, 0)));
    case LENGTH_TO_SUBSTRING:
        result = result_index(lengths, 0);
        return unless_found(lengths, plus(lengths, result, string_length(lengths, 1)));
    case LENGTH_TO_PATTERN:
        return if_pattern_fits(
            lengths,
            by_result(lengths, plus(lengths, result_index(lengths, 0), size), lengths->limit));
    case LENGTH_OF_PATTERN:
        return if_pattern_fits(lengths, size);
    }
    return NULL;
}

static LLVMValueRef has_succeeded(const struct lengths *lengths) {
    LLVMValueRef result = lengths->call;
    return LLVMBuildICmp(lengths->builder,
                         ir_type_kind(result) == LLVMPointerTypeKind ? LLVMIntNE : LLVMIntSGE,
                         result, LLVMConstNull(LLVMTypeOf(result)), "");
}

LLVMValueRef emit_library_lengths(struct emitter *emitter, uint32_t first_site) {
    struct site_values *sites = &emitter->description->sites.items[first_site];
    struct lengths lengths = {emitter, emitter->builder, sites->instruction};
    if (!is_library_site(&emitter->unit->sites.items[first_site], sites) ||
        !library_call_of(emitter->description->layout, lengths.call, &lengths.facts))
        return NULL;
    tail_call_will_return(emitter, lengths.call);
    LLVMValueRef place =
        LLVMIsAInvokeInst(lengths.call) ? bridge_split_normal_edge(lengths.call) : sites->place;
    emit_before(emitter, place);
    LLVMSetCurrentDebugLocation2(emitter->builder, LLVMInstructionGetDebugLoc(lengths.call));
    LLVMValueRef is_open =
        emitter->thread ? NULL
                        : LLVMBuildIsNotNull(emitter->builder,
                                             emitter->probes->lengths->memory_gate(emitter), "");
    lengths.limit = lengths.facts.limit ? lengths.facts.limit : word(&lengths, UINT64_MAX);
    lengths.counts = emit_is_the_librarys(emitter, ir_name(LLVMGetCalledValue(lengths.call)));
    if (lengths.facts.can_fail)
        lengths.counts = LLVMBuildAnd(lengths.builder, lengths.counts, has_succeeded(&lengths), "");
    for (unsigned i = 0; i < lengths.facts.access_count; i++) {
        LLVMValueRef length = length_of(&lengths, lengths.facts.accesses[i], &sites[i].index);
        sites[i].scale = lengths.facts.character_bytes;
        if (sites[i].scale > 1)
            length = LLVMBuildMul(lengths.builder, length, word(&lengths, sites[i].scale), "");
        sites[i].extent = only_if(&lengths, lengths.counts, length);
        sites[i].place = place;
    }
    return is_open;
}

// Outside the entry block, an alloca would be made at run time.
static bool comes_before_variable(LLVMValueRef instruction) {
    if (LLVMGetPreviousBasicBlock(LLVMGetInstructionParent(instruction)))
        return false;
    while (instruction && !LLVMIsAAllocaInst(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

// From the last, so that no instruction is moved twice.
void emit_library_gates(const struct emitter *emitter) {
    for (uint32_t i = emitter->gated.count; i--;)
        if (!comes_before_variable(emitter->gated.items[i].last))
            bridge_make_conditional(emitter->gated.items[i].is_open, emitter->gated.items[i].last);
}
