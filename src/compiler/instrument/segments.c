// Memory recording: reserve a segment's words all at once, then fill each after its access.
#include "compiler/instrument/emit.h"

#include <llvm-c/DebugInfo.h>

struct writer {
    LLVMBuilderRef builder;
    LLVMContextRef context;
    LLVMTypeRef word;
    const struct memory_probes *probes;
    LLVMValueRef start, last_store;
    uint64_t written;
};

static LLVMValueRef constant(const struct writer *writer, uint64_t value) {
    return LLVMConstInt(writer->word, value, false);
}

static void write_word(struct writer *writer, LLVMValueRef value) {
    LLVMValueRef index = constant(writer, ++writer->written);
    LLVMValueRef word = LLVMBuildGEP2(writer->builder, writer->word, writer->start, &index, 1, "");
    writer->last_store = LLVMBuildStore(writer->builder, value, word);
    LLVMSetVolatile(writer->last_store, true);
}

// The reader takes the last word so far to mean that those before it are there.
static void release_last_word(const struct writer *writer) {
    if (writer->probes->reorders_stores) {
        LLVMSetAlignment(writer->last_store, sizeof(uint64_t));
        LLVMSetOrdering(writer->last_store, LLVMAtomicOrderingRelease);
    }
}

static LLVMValueRef as_word(const struct writer *writer, LLVMValueRef value) {
    if (ir_type_kind(value) == LLVMPointerTypeKind)
        return LLVMBuildPtrToInt(writer->builder, value, writer->word, "");
    return LLVMBuildIntCast2(writer->builder, value, writer->word, false, "");
}

static LLVMValueRef mask_bits(const struct writer *writer, LLVMValueRef mask, unsigned lanes) {
    return LLVMBuildBitCast(writer->builder, mask, LLVMIntTypeInContext(writer->context, lanes),
                            "");
}

static LLVMValueRef range_length(const struct writer *writer, const struct unit_site *site,
                                 const struct site_values *values) {
    LLVMValueRef count = values->extent;
    if (values->packed) {
        count = mask_bits(writer, count, site->lanes);
        count = emit_intrinsic(writer->builder, "llvm.ctpop", LLVMTypeOf(count), count);
    }
    if (values->is_scalable)
        return LLVMBuildMul(writer->builder, count,
                            emit_intrinsic(writer->builder, "llvm.vscale", writer->word, NULL), "");
    count = as_word(writer, count);
    bool counts_elements = !LLVMIsAConstantInt(values->extent) && site->bytes;
    return counts_elements || values->packed
               ? LLVMBuildMul(writer->builder, count, constant(writer, site->bytes), "")
               : count;
}

// One bit a lane. A target's own masks are integers, or vectors whose lanes' signs count, and may
// be longer than the access.
static LLVMValueRef lane_mask(const struct writer *writer, const struct unit_site *site,
                              LLVMValueRef mask) {
    LLVMBuilderRef builder = writer->builder;
    LLVMTypeRef bit = LLVMInt1TypeInContext(writer->context);
    LLVMTypeRef type = LLVMTypeOf(mask);
    if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind) {
        mask = LLVMBuildIntCast2(builder, mask, LLVMIntTypeInContext(writer->context, site->lanes),
                                 false, "");
        return LLVMBuildBitCast(builder, mask, LLVMVectorType(bit, site->lanes), "");
    }
    bool is_vector = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    if (is_vector && LLVMGetElementType(type) == bit)
        return mask;
    // A mask may be one value, whatever its lanes.
    unsigned lanes = MAX_OF(is_vector ? LLVMGetVectorSize(type) : 1, site->lanes);
    type = LLVMVectorType(LLVMIntTypeInContext(writer->context, 8 * site->bytes), lanes);
    return LLVMBuildICmp(builder, LLVMIntSLT, LLVMBuildBitCast(builder, mask, type, ""),
                         LLVMConstNull(type), "");
}

static LLVMValueRef in_lane(const struct writer *writer, LLVMValueRef value, uint32_t lane) {
    if (ir_type_kind(value) != LLVMVectorTypeKind)
        return value;
    return LLVMBuildExtractElement(writer->builder, value, constant(writer, lane), "");
}

static LLVMValueRef address_of(const struct writer *writer, const struct site_values *values,
                               uint32_t lane) {
    LLVMValueRef address = as_word(writer, in_lane(writer, values->address, lane));
    // A tag could pass for a header's mark, and the object is the same whatever its tag.
    if (writer->probes->tag_bits)
        address =
            LLVMBuildAnd(writer->builder, address, constant(writer, ~writer->probes->tag_bits), "");
    if (!values->index)
        return address;
    LLVMValueRef index = LLVMBuildIntCast2(writer->builder, in_lane(writer, values->index, lane),
                                           writer->word, true, "");
    return LLVMBuildAdd(writer->builder, address,
                        LLVMBuildMul(writer->builder, index, constant(writer, values->scale), ""),
                        "");
}

static void write_lanes(struct writer *writer, const struct unit_site *site,
                        const struct site_values *values) {
    LLVMValueRef mask = lane_mask(writer, site, values->extent);
    for (uint32_t lane = 0; lane < site->lanes; lane++) {
        LLVMValueRef active = in_lane(writer, mask, lane);
        write_word(writer,
                   LLVMBuildSelect(writer->builder, active, address_of(writer, values, lane),
                                   constant(writer, WORD_SKIP), ""));
    }
}

static void write_mask(struct writer *writer, const struct unit_site *site, LLVMValueRef mask) {
    LLVMValueRef bits = mask_bits(writer, lane_mask(writer, site, mask), site->lanes);
    for (uint32_t lane = 0; lane < site->lanes; lane += 32) {
        LLVMValueRef shift = LLVMConstInt(LLVMTypeOf(bits), lane, false);
        LLVMValueRef part = as_word(writer, LLVMBuildLShr(writer->builder, bits, shift, ""));
        part = LLVMBuildAnd(writer->builder, part, constant(writer, UINT32_MAX), "");
        write_word(writer,
                   LLVMBuildOr(writer->builder, part, constant(writer, LANE_WORD_MARK), ""));
    }
}

static void write_site(struct writer *writer, const struct unit_site *site,
                       const struct site_values *values) {
    if (site->shape == SHAPE_LANES) {
        write_lanes(writer, site, values);
        return;
    }
    LLVMValueRef address = address_of(writer, values, 0);
    // An access that has happened has an address that is not zero; these may not have happened.
    if (site->shape != SHAPE_FIXED)
        address = LLVMBuildOr(writer->builder, address, constant(writer, WORD_MARK), "");
    write_word(writer, address);
    if (site->shape == SHAPE_RANGE)
        write_word(writer, LLVMBuildAdd(writer->builder, range_length(writer, site, values),
                                        constant(writer, 1), ""));
    else if (site->shape == SHAPE_MASKED)
        write_mask(writer, site, values->extent);
}

void emit_segment(struct emitter *emitter, uint32_t segment, LLVMValueRef instead) {
    const struct unit *unit = emitter->unit;
    uint32_t first = unit->segments.items[segment].first_site;
    uint32_t end = first + unit->segments.items[segment].site_count;
    uint32_t function = unit_function_of(unit, unit->sites.items[first].instruction);
    LLVMValueRef bearing =
        emitter->contexts.count ? emitter->contexts.items[function].bearing : NULL;
    LLVMValueRef is_open = emit_library_lengths(emitter, first);
    uint32_t words = bearing != NULL;
    for (uint32_t row = first; row < end; row++)
        words += unit_site_words(&unit->sites.items[row]);
    struct writer writer = {emitter->builder, emitter->context,
                            LLVMInt64TypeInContext(emitter->context), emitter->probes->memory};
    for (uint32_t row = first; row < end; row++) {
        const struct site_values *values = &emitter->description->sites.items[row];
        if (!unit_site_words(&unit->sites.items[row]))
            continue;
        emit_before(emitter, instead ? instead : values->place);
        LLVMSetCurrentDebugLocation2(emitter->builder,
                                     LLVMInstructionGetDebugLoc(values->instruction));
        if (!writer.start)
            writer.start = emitter->probes->memory->segment(
                emitter, SEGMENT_CODE(unit->header.segment_base + segment, words), (1 + words) * 8);
        if (bearing && !writer.written)
            write_word(&writer,
                       LLVMBuildAnd(writer.builder, bearing, constant(&writer, UINT32_MAX), ""));
        write_site(&writer, &unit->sites.items[row], values);
        // SITE_RELEASED and LAST_WORD_RELEASED, in format/arena/event_stream.h.
        if (unit_site_words(&unit->sites.items[row]) > 1 || writer.written == words)
            release_last_word(&writer);
    }
    if (is_open)
        emitter->unit->failed |= !!PUSH(
            emitter->gated,
            {is_open, LLVMGetPreviousInstruction(emitter->description->sites.items[first].place)});
}
