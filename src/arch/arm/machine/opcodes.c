// Sorts LLVM's opcodes for Arm and Thumb by their names.
#include "arch/arm/machine/arm.h"

#include <fnmatch.h>

#define BYTES(count) ((uint32_t)(count) << ARM_BYTES_SHIFT)

// The first row that has a matching pattern counts. Names are without Thumb's "t" or "t2".
static const struct {
    const char *patterns;
    uint32_t rule;
} rows[] = {
    {"MOVi16", ARM_MOVE_LOW},
    {"MOVTi16", ARM_MOVE_HIGH},
    {"MOVi MOVi8 MOVr MOVr_TC MOVSr MOVsi", ARM_MOVE},
    {"MVN MVNi MVNr", ARM_MOVE_NOT},
    {"LSLri", ARM_SHIFT_LEFT},
    {"LSRri", ARM_SHIFT_RIGHT},
    {"ASRri", ARM_SHIFT_SIGNED},
    {"ADDspi ADDrSPi", ARM_ADD | ARM_IN_WORDS},
    {"SUBspi", ARM_SUBTRACT | ARM_IN_WORDS},
    {"ADD[irsh]*", ARM_ADD},
    {"SUB[irs]*", ARM_SUBTRACT},
    {"RSB RSBr*", ARM_REVERSE_SUBTRACT},
    {"AND ANDr*", ARM_AND},
    {"BIC BICr*", ARM_AND_NOT},
    {"ORR ORRr*", ARM_OR},
    {"ORNr*", ARM_OR_NOT},
    {"CMP[rih]*", ARM_COMPARE},
    {"CMNri", ARM_COMPARE_NEGATED},
    {"TST TSTr*", ARM_TEST},
    {"ADR", ARM_ADDRESS},
    {"BFC", ARM_CLEAR_FIELD},
    {"UBFX", ARM_EXTRACT_FIELD},
    {"UXTB", ARM_EXTEND | BYTES(1)},
    {"UXTH", ARM_EXTEND | BYTES(2)},
    {"SXTB", ARM_EXTEND | BYTES(1) | ARM_SIGNED},
    {"SXTH", ARM_EXTEND | BYTES(2) | ARM_SIGNED},
    {"CSEL", ARM_SELECT},
    {"CLRM", ARM_CLEAR_REGISTERS},

    {"LDREXB STREXB LDAB STLB LDAEXB STLEXB SWPB", ARM_ORDERED | BYTES(1)},
    {"LDREXH STREXH LDAH STLH LDAEXH STLEXH", ARM_ORDERED | BYTES(2)},
    {"LDREX STREX LDA STL LDAEX STLEX SWP", ARM_ORDERED | BYTES(4)},
    {"LDREXD STREXD LDAEXD STLEXD", ARM_ORDERED | BYTES(8)},
    {"LDRSB*", ARM_SINGLE | BYTES(1) | ARM_SIGNED},
    {"LDRSH*", ARM_SINGLE | BYTES(2) | ARM_SIGNED},
    {"LDRB* STRB*", ARM_SINGLE | BYTES(1)},
    {"LDRH* STRH*", ARM_SINGLE | BYTES(2)},
    {"LDRD* STRD*", ARM_SINGLE | BYTES(8)},
    {"LDR* STR*", ARM_SINGLE | BYTES(4)},
    {"LDMIA* STMIA* POP", ARM_MULTIPLE},
    {"LDMIB* STMIB*", ARM_MULTIPLE | ARM_STEPS_FIRST},
    {"LDMDA* STMDA*", ARM_MULTIPLE | ARM_DESCENDS},
    {"LDMDB* STMDB* PUSH", ARM_MULTIPLE | ARM_DESCENDS | ARM_STEPS_FIRST},
    {"LDC* STC*", ARM_COPROCESSOR_MEMORY},
    {"VLDRH VSTRH", ARM_FLOAT_MEMORY | BYTES(2)},
    {"VLDRS VSTRS", ARM_FLOAT_MEMORY | BYTES(4)},
    {"VLDRD VSTRD", ARM_FLOAT_MEMORY | BYTES(8)},
    {"VLDM* VSTM* FLDMX* FSTMX*", ARM_FLOAT_MULTIPLE},
    {"VLLDM* VLSTM*", ARM_LAZY_STATE | BYTES(136)},
    {"VLD[1-4]* VST[1-4]*", ARM_NEON_MEMORY},
    {"VLDR_* VSTR_*", ARM_VECTOR_MEMORY | BYTES(4)},
    {"MVE_VLD2* MVE_VST2*", ARM_VECTOR_MEMORY | BYTES(32)},
    {"MVE_VLD4* MVE_VST4*", ARM_VECTOR_MEMORY | BYTES(64)},
    {"MVE_VLDRB[SU]32* MVE_VSTRB32*", ARM_VECTOR_MEMORY | BYTES(4)},
    {"MVE_VLDRB[SU]16* MVE_VSTRB16* MVE_VLDRH[SU]32* MVE_VSTRH32*", ARM_VECTOR_MEMORY | BYTES(8)},
    {"MVE_VLDR* MVE_VSTR*", ARM_VECTOR_MEMORY | BYTES(16)},

    {"B Bcc", ARM_BRANCH},
    {"CBZ", ARM_BRANCH_IF_ZERO},
    {"CBNZ", ARM_BRANCH_IF_NOT_ZERO},
    {"BX BX_pred BXNS BXJ BXAUT", ARM_BRANCH_TO_REGISTER},
    {"TBB", ARM_BRANCH_BY_TABLE | BYTES(1)},
    {"TBH", ARM_BRANCH_BY_TABLE | BYTES(2)},
    {"BX_RET MOVPCLR", ARM_RETURN},
    {"BL BL_pred", ARM_CALL},
    {"BLXi", ARM_CALL_OTHER_MODE},
    {"BLX BLX_pred BLXr", ARM_CALL_REGISTER},
    {"BLXNSr", ARM_CALL_NON_SECURE},
    {"WLS MVE_WLSTP_*", ARM_LOOP_START},
    {"LEUpdate MVE_LETP", ARM_LOOP_END},
    {"LE", ARM_LOOP_FOREVER},
    {"HINT", ARM_HINT},
    {"SVC HVC SMC BKPT HLT", ARM_SUPERVISOR_CALL},
    {"UDF TRAP* __brkdiv0", ARM_TRAP},
    {"SUBS_PC_LR ERET RFE*", ARM_EXCEPTION_RETURN},
    {"CPS[13]p SRS* DCPS?", ARM_CHANGE_MODE},
    {"MRS MRS_M MRS_AR", ARM_READ_SPECIAL},
    {"MSR MSRi MSR_M MSR_AR", ARM_WRITE_SPECIAL},
    {"CDP* MCR* MRC* MRRC*", ARM_COPROCESSOR},
    {"PL[DI]* D[MS]B ISB DBG CLREX VMSR* [SU]ADD* [SU]SUB* [SU]ASX [SU]SAX", ARM_REGISTERS},
};

static bool matches(const char *name, const char *patterns) {
    while (*patterns) {
        char pattern[32] = "";
        size_t length = strcspn(patterns, " ");
        memcpy(pattern, patterns, MIN_OF(length, sizeof pattern - 1));
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

uint32_t arm_classify(const struct bridge_opcode *opcode) {
    const char *name = opcode->name;
    uint32_t details = 0;
    if (starts_with(name, "sys")) {
        details |= ARM_BANKED;
        name += strlen("sys");
    }
    name += starts_with(name, "t2") ? 2 : starts_with(name, "t");
    if (matches(name, "ST* PUSH SWP* VST* FST* VLST* MVE_VST*"))
        details |= ARM_STORES;
    if (matches(name, "*_PRE *_pre"))
        details |= ARM_PRE_INDEXED;
    if (matches(name, "*_POST *_post *_wb *_UPD PUSH POP"))
        details |= ARM_POST_INDEXED;
    for (size_t row = 0; row < LENGTH(rows); row++)
        if (matches(name, rows[row].patterns))
            return rows[row].rule | details;
    return ARM_OTHER;
}
