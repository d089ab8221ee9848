#include "compiler/describe/library_accesses.h"

#include <stdio.h>

// A signature has a letter for the result, and then one for each argument:
//
//   v  void       p  a pointer       i  an int       z  a size       o  an offset in a file
//   n  the size that is the limit    s  the size of an item or a pattern
//   +  the size that only the fortified form has, whose name is __NAME_chk
//
// A result in capitals can say that the call has failed.
struct library_function {
    const char *name, *signature;
    struct library_access accesses[MAX_LIBRARY_ACCESSES];
};

#define READS_AS(pointer, rule, subject) {SITE_READ, pointer, LENGTH_##rule, subject}
#define WRITES_AS(pointer, rule, subject) {SITE_WRITE, pointer, LENGTH_##rule, subject}
#define READS(pointer, rule) READS_AS(pointer, rule, pointer)
#define WRITES(pointer, rule) WRITES_AS(pointer, rule, pointer)

#define COMPARES(rule) {READS(0, rule), READS(1, rule)}
#define SEARCHES_WITH_STRING(rule) {READS(0, rule), READS(1, OF_STRING)}
#define COPIES(from, to) {READS(from, LIMIT), WRITES(to, LIMIT)}
// The copy is measured, since a program may have let it overlap the source.
#define COPIES_STRING {READS_AS(1, OF_STRING, 0), WRITES(0, OF_STRING)}
#define COPIES_AND_PADS {READS_AS(1, OF_STRING, 0), WRITES(0, LIMIT)}
#define APPENDS {READS_AS(0, APPENDED_TO, 1), READS(1, OF_STRING), WRITES_AS(0, APPENDED, 1)}
#define DUPLICATES {READS(0, OF_STRING), WRITES_AS(LIBRARY_RESULT, TERMINATED, 0)}

static const struct library_function functions[] = {
    {"strlen", "zp", {READS(0, COUNTED)}},
    {"wcslen", "zp", {READS(0, COUNTED)}},
    {"strnlen", "zpn", {READS(0, COUNTED)}},
    {"wcsnlen", "zpn", {READS(0, COUNTED)}},

    {"memcmp", "ippn", COMPARES(EQUAL_BYTES)},
    {"bcmp", "ippn", COMPARES(EQUAL_BYTES)},
    {"__memcmpeq", "ippn", COMPARES(EQUAL_BYTES)},
    {"wmemcmp", "ippn", COMPARES(EQUAL_BYTES)},
    {"strcmp", "ipp", COMPARES(EQUAL_STRINGS)},
    {"wcscmp", "ipp", COMPARES(EQUAL_STRINGS)},
    {"strncmp", "ippn", COMPARES(EQUAL_STRINGS)},
    {"wcsncmp", "ippn", COMPARES(EQUAL_STRINGS)},
    {"strcasecmp", "ipp", COMPARES(EQUAL_LETTERS)},
    {"strncasecmp", "ippn", COMPARES(EQUAL_LETTERS)},

    {"memchr", "ppin", {READS(0, TO_BYTE)}},
    {"wmemchr", "ppin", {READS(0, TO_BYTE)}},
    {"memrchr", "ppin", {READS(0, BACK_TO_BYTE)}},
    {"rawmemchr", "ppi", {READS(0, TO_BYTE)}},
    {"strchr", "ppi", {READS(0, TO_CHARACTER)}},
    {"index", "ppi", {READS(0, TO_CHARACTER)}},
    {"wcschr", "ppi", {READS(0, TO_CHARACTER)}},
    {"strchrnul", "ppi", {READS(0, TO_BYTE)}},
    {"wcschrnul", "ppi", {READS(0, TO_BYTE)}},
    {"strrchr", "ppi", {READS(0, OF_STRING)}},
    {"rindex", "ppi", {READS(0, OF_STRING)}},
    {"wcsrchr", "ppi", {READS(0, OF_STRING)}},
    {"strstr", "ppp", SEARCHES_WITH_STRING(TO_SUBSTRING)},
    {"strcasestr", "ppp", SEARCHES_WITH_STRING(TO_SUBSTRING)},
    {"wcsstr", "ppp", SEARCHES_WITH_STRING(TO_SUBSTRING)},
    {"memmem", "ppnps", {READS(0, TO_PATTERN), READS(2, OF_PATTERN)}},
    {"strspn", "zpp", SEARCHES_WITH_STRING(COUNTED)},
    {"wcsspn", "zpp", SEARCHES_WITH_STRING(COUNTED)},
    {"strcspn", "zpp", SEARCHES_WITH_STRING(COUNTED)},
    {"wcscspn", "zpp", SEARCHES_WITH_STRING(COUNTED)},
    {"strpbrk", "ppp", SEARCHES_WITH_STRING(TO_CHARACTER)},
    {"wcspbrk", "ppp", SEARCHES_WITH_STRING(TO_CHARACTER)},

    {"strcpy", "ppp+", COPIES_STRING},
    {"wcscpy", "ppp+", COPIES_STRING},
    {"stpcpy", "ppp+", COPIES_STRING},
    {"wcpcpy", "ppp+", COPIES_STRING},
    {"strncpy", "pppn+", COPIES_AND_PADS},
    {"wcsncpy", "pppn+", COPIES_AND_PADS},
    {"stpncpy", "pppn+", COPIES_AND_PADS},
    {"wcpncpy", "pppn+", COPIES_AND_PADS},
    {"strcat", "ppp+", APPENDS},
    {"wcscat", "ppp+", APPENDS},
    {"strncat", "pppn+", APPENDS},
    {"wcsncat", "pppn+", APPENDS},
    {"strdup", "Pp", DUPLICATES},
    {"wcsdup", "Pp", DUPLICATES},
    {"strndup", "Ppn", DUPLICATES},
    {"mempcpy", "pppn+", COPIES(1, 0)},
    {"wmempcpy", "pppn+", COPIES(1, 0)},
    {"wmemcpy", "pppn+", COPIES(1, 0)},
    {"wmemmove", "pppn+", COPIES(1, 0)},
    {"bcopy", "vppn", COPIES(0, 1)},
    {"memccpy", "pppin", {READS_AS(1, TO_RESULT, 0), WRITES(0, TO_RESULT)}},
    {"bzero", "vpn", {WRITES(0, LIMIT)}},
    {"explicit_bzero", "vpn+", {WRITES(0, LIMIT)}},
    {"wmemset", "ppin+", {WRITES(0, LIMIT)}},

    {"read", "Zipn+", {WRITES(1, OF_ITEMS)}},
    {"pread", "Zipno+", {WRITES(1, OF_ITEMS)}},
    {"pread64", "Zipno+", {WRITES(1, OF_ITEMS)}},
    {"recv", "Zipn+i", {WRITES(1, OF_ITEMS)}},
    {"recvfrom", "Zipn+ipp", {WRITES(1, OF_ITEMS)}},
    {"write", "Zipn", {READS(1, OF_ITEMS)}},
    {"pwrite", "Zipno", {READS(1, OF_ITEMS)}},
    {"pwrite64", "Zipno", {READS(1, OF_ITEMS)}},
    {"send", "Zipni", {READS(1, OF_ITEMS)}},
    {"sendto", "Zipnipi", {READS(1, OF_ITEMS)}},

    {"fread", "zp+snp", {WRITES(0, OF_ITEMS)}},
    {"fread_unlocked", "zp+snp", {WRITES(0, OF_ITEMS)}},
    {"fwrite", "zpsnp", {READS(0, OF_ITEMS)}},
    {"fwrite_unlocked", "zpsnp", {READS(0, OF_ITEMS)}},
    {"fgets", "Pp+ip", {WRITES(0, OF_STRING)}},
    {"fgets_unlocked", "Pp+ip", {WRITES(0, OF_STRING)}},
    {"fputs", "Ipp", {READS(0, OF_STRING)}},
    {"fputs_unlocked", "Ipp", {READS(0, OF_STRING)}},
    {"puts", "Ip", {READS(0, OF_STRING)}},
    {"getline", "Zppp", {WRITES(0, OF_LINE)}},
    {"getdelim", "Zppip", {WRITES(0, OF_LINE)}},
    {"__getdelim", "Zppip", {WRITES(0, OF_LINE)}},
};

_Static_assert(LENGTH(functions) <= LIBRARY_FUNCTIONS / 2, "each may have a fortified form");

static bool is_fortified_form(const char *symbol, const struct library_function *function) {
    return starts_with(symbol, "__") && starts_with(symbol + 2, function->name) &&
           strcmp(symbol + 2 + strlen(function->name), "_chk") == 0 &&
           strchr(function->signature, '+');
}

// A function's number is twice its row, and that of its fortified form is one more.
int library_function_number(const char *symbol) {
    for (int row = 0; row < (int)LENGTH(functions); row++) {
        if (*symbol == *functions[row].name && strcmp(symbol, functions[row].name) == 0)
            return 2 * row;
        if (*symbol == '_' && is_fortified_form(symbol, &functions[row]))
            return 2 * row + 1;
    }
    return -1;
}

static bool has_type(LLVMTargetDataRef layout, LLVMValueRef value, char letter) {
    LLVMTypeKind kind = ir_type_kind(value);
    unsigned bits = kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(LLVMTypeOf(value)) : 0;
    switch (letter) {
    case 'v':
        return kind == LLVMVoidTypeKind;
    case 'p':
    case 'P':
        return kind == LLVMPointerTypeKind && !LLVMGetPointerAddressSpace(LLVMTypeOf(value));
    case 'i':
    case 'I':
        return bits == 32;
    case 'o':
        return bits == 32 || bits == 64;
    default:
        return bits == 8 * LLVMPointerSize(layout);
    }
}

// Such a pointer stands for a struct, which is an argument or the result.
static bool passes_struct(LLVMValueRef call, unsigned argument) {
    return LLVMGetCallSiteEnumAttribute(call, argument + 1, ir_attribute_kind("byval")) ||
           LLVMGetCallSiteEnumAttribute(call, argument + 1, ir_attribute_kind("sret"));
}

bool library_call_of(LLVMTargetDataRef layout, LLVMValueRef call, struct library_call *found) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    int number = callee && !ir_is_defined(callee) ? library_function_number(ir_name(callee)) : -1;
    if (number < 0)
        return false;
    const struct library_function *function = &functions[number / 2];
    bool is_wide = starts_with(function->name, "wc") || starts_with(function->name, "wmem");
    *found = (struct library_call){.accesses = function->accesses,
                                   .number = (unsigned)number,
                                   .character_bytes = is_wide ? WIDE_CHARACTER_BYTES : 1,
                                   .can_fail = strchr("PIZ", *function->signature)};
    while (found->access_count < MAX_LIBRARY_ACCESSES && found->accesses[found->access_count].kind)
        found->access_count++;
    unsigned count = 0;
    for (const char *letter = function->signature + 1; *letter; letter++) {
        if (*letter == '+' && number % 2 == 0)
            continue;
        if (count == LLVMGetNumArgOperands(call) || passes_struct(call, count))
            return false;
        LLVMValueRef argument = LLVMGetOperand(call, count++);
        if (!has_type(layout, argument, *letter))
            return false;
        found->limit = *letter == 'n' ? argument : found->limit;
        found->size = *letter == 's' ? argument : found->size;
    }
    return count == LLVMGetNumArgOperands(call) && has_type(layout, call, *function->signature);
}

static LLVMValueRef address_of(LLVMValueRef call, struct library_access access) {
    if (access.pointer == LIBRARY_RESULT)
        return call;
    LLVMValueRef argument = LLVMGetOperand(call, access.pointer);
    // No value of the program's is the line's buffer.
    return access.rule == LENGTH_OF_LINE ? LLVMConstNull(LLVMTypeOf(argument)) : argument;
}

void describe_library_accesses(struct description *description, LLVMValueRef call) {
    struct library_call found;
    if (!library_call_of(description->layout, call, &found))
        return;
    if (LLVMIsACallInst(call) && LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail) {
        char what[64];
        snprintf(what, sizeof what, "a musttail call of %s", ir_name(LLVMGetCalledValue(call)));
        describe_unrecorded(description, what);
        return;
    }
    // The call may block, or tell another thread of the accesses before it.
    description->segment_open = false;
    for (unsigned i = 0; i < found.access_count; i++)
        description_add_site(
            description, (struct unit_site){.kind = found.accesses[i].kind, .shape = SHAPE_RANGE},
            (struct site_values){call, address_of(call, found.accesses[i])});
}
