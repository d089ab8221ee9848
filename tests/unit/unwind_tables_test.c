// Every row of the system's unwind tables, against llvm-dwarfdump's reading of it. Both are applied
// to the same made-up registers and memory.
#include "check.h"
#include "this_processor.h"

#include "base/map.h"
#include "base/text.h"
#include "runtime/frame.h"
#include "runtime/library_rules.h"
#include "runtime/rule_cache.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

// In the order of their numbers.
#ifdef __aarch64__
static const char register_names[] =
    "W0 W1 W2 W3 W4 W5 W6 W7 W8 W9 W10 W11 W12 W13 W14 W15 W16 W17 "
    "W18 W19 W20 W21 W22 W23 W24 W25 W26 W27 W28 W29 W30 WSP PC ";
#else
static const char register_names[] =
    "RAX RDX RCX RBX RSI RDI RBP RSP R8 R9 R10 R11 R12 R13 R14 R15 RIP ";
#endif

static uintptr_t word_at(uintptr_t address) {
    return (uintptr_t)pick(&address, UINT32_MAX) * 8;
}

static bool read_word(void *user, uintptr_t address, uintptr_t *value) {
    (void)user;
    *value = word_at(address);
    return true;
}

// A row in LLVM's notation.
struct row {
    char *at;
    const struct frame_registers *frame;
    uintptr_t cfa;
};

static bool accept(struct row *row, const char *text) {
    bool found = starts_with(row->at, text);
    row->at += found ? strlen(text) : 0;
    return found;
}

static uintptr_t take_number(struct row *row) {
    return strtoull(row->at, &row->at, 0);
}

// DWARF_REGISTERS for any other, such as a vector register.
static size_t take_register(struct row *row) {
    size_t length = strspn(row->at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789reg");
    size_t number = 0;
    for (const char *name = register_names;
         *name && (strncmp(name, row->at, length) != 0 || name[length] != ' ');
         name = strchr(name, ' ') + 1)
        number++;
    CHECK(length);
    row->at += length;
    return number;
}

static uintptr_t take_sum(struct row *row) {
    if (accept(row, "CFA"))
        return row->cfa + take_number(row);
    size_t number = take_register(row);
    CHECK(number < DWARF_REGISTERS);
    return row->frame->values[number] + take_number(row);
}

static uintptr_t take_binary_operation(struct row *row, uintptr_t a, uintptr_t b) {
    static const char *const names[] = {"plus", "minus", "mul", "and", "ge", "shl"};
    const uintptr_t results[] = {a + b,      a - b, a * b, a & b, (intptr_t)a >= (intptr_t)b,
                                 a << b % 64};
    size_t i = 0;
    while (i < LENGTH(names) && !accept(row, names[i]))
        i++;
    CHECK(i < LENGTH(names));
    return results[i];
}

static uintptr_t take_expression(struct row *row) {
    uintptr_t stack[16] = {0, row->cfa};
    uintptr_t *top = &stack[1];
    do {
        CHECK(top > stack && top + 1 < stack + LENGTH(stack));
        if (accept(row, "breg")) {
            row->at = strchr(row->at, ' ') + 1;
            *++top = take_sum(row);
        } else if (accept(row, "lit")) {
            *++top = take_number(row);
        } else if (accept(row, "deref")) {
            *top = word_at(*top);
        } else if (accept(row, "plus_uconst")) {
            *top += take_number(row);
        } else {
            top--;
            *top = take_binary_operation(row, top[0], top[1]);
        }
    } while (accept(row, ", DW_OP_"));
    return *top;
}

static uintptr_t take_value(struct row *row) {
    bool stored = accept(row, "[");
    uintptr_t value = accept(row, "DW_OP_") ? take_expression(row) : take_sum(row);
    return stored && accept(row, "]") ? word_at(value) : value;
}

// The return address is in its column's register, unless the row says otherwise.
static struct frame_registers caller_by_llvm(char *text, const struct frame_registers *frame,
                                             size_t column) {
    struct row row = {text, frame};
    struct frame_registers caller = *frame;
    CHECK(accept(&row, ": CFA="));
    caller.values[DWARF_SP] = row.cfa = take_value(&row);
    caller.known = FRAME_CALLEE_SAVED | FRAME_BIT(DWARF_SP) | FRAME_BIT(column);
    while (accept(&row, ": ") || accept(&row, ", ")) {
        size_t number = take_register(&row);
        if (number == DWARF_REGISTERS) {
            row.at += strcspn(row.at, ",\n");
            continue;
        }
        caller.known |= FRAME_BIT(number);
        if (accept(&row, "=undefined"))
            caller.known ^= FRAME_BIT(number);
        else if (!accept(&row, "=same") && accept(&row, "="))
            caller.values[number] = take_value(&row);
    }
    assert_string_equal(row.at, "\n");
    if (!(caller.known & FRAME_BIT(column)))
        return (struct frame_registers){.known = FRAME_BIT(DWARF_PC)};
    caller.known = (caller.known & ~FRAME_BIT(column)) | FRAME_BIT(DWARF_PC);
    caller.values[DWARF_PC] = caller.values[column];
    return caller;
}

static void check_cached(const struct frame_registers *frame, const struct frame_rule *rule,
                         const uintptr_t *expected) {
    rule_cache_add(frame->values[DWARF_PC], rule);
    struct short_rule brief = rule_cache_find(frame->values[DWARF_PC]);
    uintptr_t cfa = frame->values[brief.from_fp ? DWARF_FP : DWARF_SP] + brief.cfa_bytes;
    uintptr_t fp = brief.fp_bytes ? word_at(cfa - brief.fp_bytes) : frame->values[DWARF_FP];
    CHECK(!brief.cfa_bytes || (expected[DWARF_SP] == cfa && expected[DWARF_FP] == fp &&
                               expected[DWARF_PC] == word_at(cfa - brief.pc_bytes)));
}

static void check_address(char *text, uintptr_t address, size_t column) {
    struct frame_registers frame = {.known = FRAME_ALL};
    for (size_t i = 0; i < DWARF_REGISTERS; i++)
        frame.values[i] = i == DWARF_PC ? address : word_at(i);
    struct frame_registers theirs = caller_by_llvm(text, &frame, column);
    struct frame_rule rule;
    struct frame_registers ours = {0};
    CHECK(library_rule_at(address, &rule));
    frame_find_caller(&rule, &frame, (struct frame_memory){read_word}, FRAME_ALL, &ours);
    for (size_t i = 0; i < DWARF_REGISTERS; i++)
        if (ours.known != theirs.known ||
            (ours.known >> i & 1 && ours.values[i] != theirs.values[i]))
            fail_msg("register %zu differs at %#lx%s", i, address, text);
    check_cached(&frame, &rule, theirs.values);
}

// A row holds up to the next row's address, or to the end of its function.
static void check_row(char *line, uintptr_t end, uintptr_t bias, size_t column) {
    char *text = NULL;
    uintptr_t start = strtoull(line, &text, 16);
    if (start >= end)
        return;
    check_address(text, bias + start, column);
    check_address(text, bias + end - 1, column);
    // An expression may depend on the address.
    for (uintptr_t at = start; strstr(text, "RIP+") && at < end; at++)
        check_address(text, bias + at, column);
}

static void check_library(const char *name) {
    void *handle = dlopen(name, RTLD_LAZY);
    struct link_map *library = NULL;
    CHECK(handle && dlinfo(handle, RTLD_DI_LINKMAP, (void *)&library) == 0);
    char line[2048];
    // Under an emulator, the path means nothing to another program.
    int file = open(library->l_name, O_RDONLY);
    snprintf(line, sizeof line, "'%.*sllvm-dwarfdump' --eh-frame /dev/fd/%d",
             (int)(basename(LLSCOPE_CLANG) - (const char *)LLSCOPE_CLANG), LLSCOPE_CLANG, file);
    FILE *listing = popen(line, "r"); // NOLINT(bugprone-command-processor)
    CHECK(listing && close(file) == 0);
    char row[sizeof line] = "";
    size_t rows = 0, column = 0;
    SCOPED_MAP struct map columns = {0}; // by 1 + the offset of a CIE
    uint64_t cie = 0;
    for (uintptr_t end = 0; fgets(line, sizeof line, listing);) {
        bool is_row = starts_with(line, "  0x");
        if (*row)
            check_row(row, is_row ? strtoull(line, NULL, 16) : end, library->l_addr, column);
        if (strstr(line, " CIE"))
            cie = strtoull(line, NULL, 16);
        if (strstr(line, "Return address column:"))
            OK(map_put(&columns, 1 + cie, strtoull(strchr(line, ':') + 1, NULL, 10)));
        if (strstr(line, " FDE ")) {
            end = strtoull(strstr(line, "...") + 3, NULL, 16);
            column = map_get(&columns, 1 + strtoull(strstr(line, "cie=") + 4, NULL, 16));
        }
        snprintf(row, sizeof row, "%s", is_row ? line : "");
        rows += is_row;
    }
    CHECK(pclose(listing) == 0 && rows > 1000);
    print_message("%s: %zu rows\n", name, rows);
}

TEST(every_row_is_followed_as_llvm_reads_it) {
    static const char *const names[] = {"libc.so.6", OWN_LOADER, "libm.so.6", "libstdc++.so.6",
                                        "libcrypto.so.3"};
    for (size_t i = 0; i < LENGTH(names); i++)
        check_library(names[i]);
}

RUN_TESTS(cmocka_unit_test(every_row_is_followed_as_llvm_reads_it))
