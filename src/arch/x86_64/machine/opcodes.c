// Sorts x86's opcodes by LLVM's names for them, such as ADD64ri8: an operation, a size and a form.
#include "arch/x86_64/machine/x86.h"

static const struct {
    const char *starts;
    enum operation operation;
} by_start[] = {
    {"JCC_1 JCC_4", BRANCH},
    {"LOOP JECXZ JRCXZ JCXZ XBEGIN_4", OTHER_BRANCH},
    {"RET64 RET32", RETURN},
    {"RETI64 RETI32", RETURN_POPPING},
    {"LEAVE", LEAVE},
    {"ENTER", ENTER},
    {"POPCNT", OTHER},
    {"PUSHF64 PUSHF32 PUSHFS64 PUSHGS64", PUSH_OTHER},
    {"POPF64 POPF32 POPFS64 POPGS64", POP_OTHER},
    {"CDQE", EXTEND_AX},
    {"STOS MOVSB MOVSW MOVSL MOVSQ CMPSB CMPSW CMPSL CMPSQ SCAS LODS INSB INSW INSL OUTS", STRING},
    {"SYSCALL VMCALL VMMCALL TDCALL SEAMCALL ENCLS ENCLV GETSEC", SYSTEM_CALL},
    {"NOOP", NOTHING},
    {"INT3 HLT", PAUSE},
    {"TRAP UD1 UD2 IRET UIRET", TRAP},
    {"SYSENTER SYSEXIT SYSRET ERETS ERETU RSM FARCALL FARJMP LRET VMLAUNCH VMRESUME VMRUN ENCLU",
     NOT_FOLLOWED},
};

static const char *const sized[] = {
    [MOV] = "MOV", [MOVZX] = "MOVZX", [MOVSX] = "MOVSX", [CMOV] = "CMOV", [LEA] = "LEA",
    [ADD] = "ADD", [SUB] = "SUB",     [AND] = "AND",     [OR] = "OR",     [XOR] = "XOR",
    [SHL] = "SHL", [SHR] = "SHR",     [SAR] = "SAR",     [INC] = "INC",   [DEC] = "DEC",
    [CMP] = "CMP", [TEST] = "TEST",   [PUSH] = "PUSH",   [POP] = "POP",   [CALL] = "CALL",
    [JMP] = "JMP", [XCHG] = "XCHG",
};

static const char *const forms[] = {
    [R] = "r rmr r_alt r_NT",
    [M] = "m rmm m_NT",
    [I] = "",
    [RR] = "rr rr_REV rr8 rr16 rr32",
    [RM] = "rm rm8 rm16 rm32",
    [RI] = "ri ri8 ri32 ri_alt",
    [MR] = "mr",
    [MI] = "mi mi8 mi32",
    [AI] = "i i8 i16 i32",
    [AR] = "ar",
    [R1] = "r1",
    [RELATIVE] = "pcrel32",
};

static uint32_t classify_sized(const char *name) {
    size_t letters = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    char *rest = NULL;
    unsigned long bytes = strtoul(name + letters, &rest, 10) / 8;
    for (unsigned operation = MOV; operation <= JMP; operation++) {
        if (strlen(sized[operation]) != letters || memcmp(name, sized[operation], letters) != 0)
            continue;
        for (unsigned form = R; form < LENGTH(forms); form++)
            if (*rest && is_one_of(rest, forms[form]))
                return RULE(operation, operation == PUSH && form == AI ? I : form, bytes,
                            strtoul(rest + strspn(rest, "rmi"), NULL, 10) / 8);
    }
    return OTHER;
}

uint32_t x86_classify(const struct bridge_opcode *opcode) {
    const char *name = opcode->name;
    for (size_t i = 0; i < LENGTH(by_start); i++)
        if (has_prefix_in(name, by_start[i].starts))
            return by_start[i].operation;
    if (is_one_of(name, "JMP_1 JMP_4"))
        return RULE(JMP, RELATIVE, 0, 0);
    if (equal(name, "LEA64_32r"))
        return RULE(LEA, R, 4, 0);
    if (equal(name, "INT"))
        return SYSTEM_CALL;
    uint32_t rule = classify_sized(name);
    // LLVM does not say of every one of these that it moves the stack pointer.
    return rule == OTHER && has_prefix_in(name, "PUSH POP CALL RET JMP") ? NOT_FOLLOWED : rule;
}
