// The instructions that can take more stack than the fixed frame.
#include "compiler/describe/describe.h"

#include "bridge/ir.h"
#include "compiler/arch.h"
#include "compiler/describe/target.h"

#include <ctype.h>

static bool restores(LLVMValueRef from, LLVMValueRef saved) {
    for (; saved && from; from = LLVMGetNextInstruction(from))
        if (ir_calls_intrinsic(from, "stackrestore") && LLVMGetOperand(from, 0) == saved)
            return true;
    return false;
}

// Whether the alloca can run again while its memory is still held.
static bool accumulates(struct unit *unit, LLVMValueRef allocation) {
    LLVMValueRef saved = allocation;
    while (saved && !ir_calls_intrinsic(saved, "stacksave"))
        saved = LLVMGetPreviousInstruction(saved);
    if (restores(allocation, saved))
        return false;
    LLVMBasicBlockRef home = LLVMGetInstructionParent(allocation);
    SCOPED_MAP struct map seen = {0};
    SCOPED_ARRAY ARRAY(LLVMBasicBlockRef) pending = {0};
    unit->failed |= !!PUSH(pending, home);
    while (pending.count && !unit->failed) {
        LLVMValueRef last = LLVMGetBasicBlockTerminator(pending.items[--pending.count]);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++) {
            LLVMBasicBlockRef next = LLVMGetSuccessor(last, i);
            if (next == home)
                return true;
            if (!map_get(&seen, KEY(next)) && !restores(LLVMGetFirstInstruction(next), saved))
                unit->failed |= map_put(&seen, KEY(next), true) || PUSH(pending, next);
        }
    }
    return false;
}

// A guard often tests the narrow value that the count was widened from.
static uint64_t largest_count(LLVMValueRef count, LLVMValueRef allocation) {
    uint64_t largest = bridge_unsigned_maximum(count, allocation);
    uint64_t narrow =
        LLVMIsAZExtInst(count) ? largest_count(LLVMGetOperand(count, 0), allocation) : largest;
    return MIN_OF(largest, narrow);
}

// Such spills also make a frame dynamic, so the bounds of its allocas would not explain its growth.
// Where there are scalable registers, vectors of a fixed length may be kept in them too.
static bool may_spill_scalable(LLVMValueRef allocation) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(allocation));
    bool has_registers = ir_has_attribute(function, "vscale_range");
    FOR_BLOCKS (block, function)
        FOR_INSTRUCTIONS (instruction, block)
            for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
                LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, i));
                if (ir_is_scalable(type) ||
                    (has_registers && LLVMGetTypeKind(type) == LLVMVectorTypeKind))
                    return true;
            }
    return false;
}

static void describe_growth(struct description *description, LLVMValueRef allocation) {
    enum { STACK_ALIGNMENT = 16, LARGEST_USEFUL_BOUND = 1 << 28 };
    LLVMValueRef count = LLVMGetOperand(allocation, 0);
    LLVMTypeRef type = LLVMGetAllocatedType(allocation);
    bool in_entry = !LLVMGetPreviousBasicBlock(LLVMGetInstructionParent(allocation));
    bool scalable = ir_is_scalable(type);
    if (in_entry && LLVMIsAConstantInt(count) && !scalable)
        return;
    uint64_t bytes = 0;
    struct unit_site site = {.kind = SITE_GROWTH};
    if (!scalable && !may_spill_scalable(allocation) &&
        !accumulates(description->unit, allocation) &&
        !__builtin_mul_overflow(largest_count(count, allocation),
                                LLVMABISizeOfType(description->layout, type), &bytes) &&
        bytes <= LARGEST_USEFUL_BOUND) {
        uint64_t alignment = MAX_OF(LLVMGetAlignment(allocation), STACK_ALIGNMENT);
        bytes = (MAX_OF(bytes, 1) + STACK_ALIGNMENT - 1) / STACK_ALIGNMENT * STACK_ALIGNMENT;
        site.bytes = (uint32_t)MIN_OF(bytes + alignment - STACK_ALIGNMENT, UINT32_MAX);
    }
    description_add_site(description, site, (struct site_values){allocation});
}

static bool is_word_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '.';
}

// Copies the next word of a statement, in lower case. NULL at the statement's end.
static const char *next_word(const char *at, char word[32]) {
    while (*at && *at != '\n' && *at != ';' && !is_word_character(*at))
        at++;
    size_t length = 0;
    for (; is_word_character(*at); at++)
        if (length < 31)
            word[length++] = (char)tolower((unsigned char)*at);
    word[length] = '\0';
    return length ? at : NULL;
}

// The words of Arm and RISC-V, some of which other targets share.
static const char *const common_words[ASSEMBLY_LISTS] = {
    [ASSEMBLY_OPAQUE] =
        "push pop vpush vpop call jal c.jal blx blr tail cm.p srs .byte .inst .insn "
        ".word .hword .long .short .quad .2byte .4byte .8byte .macro .incbin .include",
    [ASSEMBLY_HARMLESS] = "mrs",
    [ASSEMBLY_BRANCHES] = "b bx br beq bne bcs bcc bhs blo bmi bpl bvs bvc bhi bls bge blt bgt ble "
                          "bltu bgeu bgtu bleu beqz bnez blez bgez bltz bgtz cbz cbnz tbz tbnz",
    [ASSEMBLY_STACK_POINTERS] = "sp wsp msp psp control pc",
    [ASSEMBLY_STACK_CLOBBER] = "~{sp}",
};

static bool contains(const char *text, const char *part) {
    return strstr(text, part);
}

// Every target's words count in every module, since a JIT's need not name its target.
static bool is_listed(const char *text, enum assembly_list list,
                      bool (*matches)(const char *text, const char *words)) {
    for (const struct target *const *target = arch_targets; *target; target++)
        if ((*target)->assembly && (*target)->assembly[list] &&
            matches(text, (*target)->assembly[list]))
            return true;
    return matches(text, common_words[list]);
}

static bool is_branch(const char *mnemonic) {
    char stem[32];
    memcpy(stem, mnemonic, sizeof stem);
    stem[strcspn(stem, ".")] = '\0';
    return stem[0] == 'j' || is_listed(stem, ASSEMBLY_BRANCHES, is_one_of);
}

// "1f", ".Lx", an asm goto label (${0:l}), or the link register.
static bool is_local_target(const char *word) {
    size_t digits = strspn(word, "0123456789");
    return (digits && is_one_of(word + digits, "f b")) || word[0] == '.' ||
           is_one_of(word, "l lr ra uid");
}

static bool statement_is_opaque(const char *at, bool riscv) {
    char mnemonic[32];
    char word[32] = "";
    do
        at = next_word(at, mnemonic);
    while (at && *at == ':');
    if (!at || is_listed(mnemonic, ASSEMBLY_HARMLESS, is_one_of))
        return false;
    if (is_listed(mnemonic, ASSEMBLY_OPAQUE, has_prefix_in) || is_one_of(mnemonic, "bl bl.w"))
        return true;
    bool local = false;
    while ((at = next_word(at, word))) {
        if (is_listed(word, ASSEMBLY_STACK_POINTERS, is_one_of) || (riscv && equal(word, "x2")))
            return true;
        local = is_local_target(word);
    }
    return is_branch(mnemonic) && !local;
}

static bool assembly_is_opaque(struct description *description, LLVMValueRef assembly) {
    size_t length = 0;
    const char *triple = LLVMGetTarget(description->module);
    const char *constraints = LLVMGetInlineAsmConstraintString(assembly, &length);
    if (length && is_listed(constraints, ASSEMBLY_STACK_CLOBBER, contains))
        return true;
    const char *text = LLVMGetInlineAsmAsmString(assembly, &length);
    if (length && (starts_with(triple, "arm") || starts_with(triple, "thumb")) &&
        strcasestr(text, "r13"))
        return true;
    for (size_t at = 0; at < length; at += strcspn(text + at, "\n;") + 1)
        if (statement_is_opaque(text + at, starts_with(triple, "riscv")))
            return true;
    return false;
}

void describe_stack_effects(struct description *description, LLVMValueRef instruction) {
    if (LLVMIsAAllocaInst(instruction))
        describe_growth(description, instruction);
    if (!ir_is_call(instruction))
        return;
    LLVMValueRef assembly = LLVMIsAInlineAsm(LLVMGetCalledValue(instruction));
    if (assembly ? assembly_is_opaque(description, assembly)
                 : ir_calls_intrinsic(instruction, "write_register"))
        description_add_site(description, (struct unit_site){.kind = SITE_ASSEMBLY},
                             (struct site_values){instruction});
}
