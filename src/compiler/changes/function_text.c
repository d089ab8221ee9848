#include "compiler/changes/function_text.h"

#include "base/names.h"
#include "bridge/ir.h"

#include <ctype.h>

static bool is_debug_info(const char *line) {
    return has_prefix_in(line + strspn(line, " "), "#dbg_") ||
           starts_with(line, "  call void @llvm.dbg.") ||
           starts_with(line, "  tail call void @llvm.dbg.");
}

static const char *skip_digits(const char *at) {
    return at + strspn(at, "0123456789");
}

// An attachment is ", !KIND !N" after an instruction, and " !KIND !N" after a function's type.
static const char *skip_attachment(const char *at) {
    const char *kind = at + (*at == ',');
    if (!starts_with(kind, " !") || !isalpha((unsigned char)kind[2]))
        return at;
    const char *node = kind + 1 + strcspn(kind + 1, " \n");
    return starts_with(node, " !") ? skip_digits(node + 2) : at;
}

static void append_line(struct text *text, const char *at, const char *end) {
    for (bool quoted = false; at < end;) {
        quoted ^= *at == '"';
        if (!quoted && starts_with(at, " #") && isdigit((unsigned char)at[2])) {
            at = skip_digits(at + 2);
        } else if (!quoted && skip_attachment(at) != at) {
            at = skip_attachment(at);
        } else {
            text_append(text, at, 1);
            at = !quoted && *at == '!' ? skip_digits(at + 1) : at + 1;
        }
    }
    text_add(text, "\n");
}

void function_text_append(struct text *text, LLVMValueRef function) {
    char *printed = bridge_print_function(function);
    for (const char *line = printed + strspn(printed, "\n"); *line;) {
        const char *end = line + strcspn(line, "\n");
        if (!is_debug_info(line))
            append_line(text, line, end);
        line = end + (*end != '\0');
    }
    LLVMDisposeMessage(printed);
}

// Each name becomes its number in order of appearance. Spaces go, since they pad the labels.
static llscope_error *append_nameless(struct text *nameless, const char *text) {
    static const char ends[] = " \n,:()[]{}<>";
    SCOPED(names_free) struct names names = {0};
    SCOPED_MAP struct map numbers = {0};
    for (const char *at = text; *at;) {
        bool is_label = at > text && at[-1] == '\n' && at[strcspn(at, ends)] == ':';
        if (*at != '%' && !is_label) {
            text_append(nameless, at, *at != ' ');
            at++;
            continue;
        }
        at += !is_label;
        size_t length = strcspn(at, ends);
        uint64_t *number = map_slot(&numbers, names_add(&names, at, length) + 1UL);
        if (!number)
            return error_no_memory();
        *number = *number ? *number : numbers.count;
        text_printf(nameless, "%%%lu", *number);
        at += length + (is_label && !length);
    }
    return text_check(nameless->failed ? nameless : &names.text);
}

llscope_error *function_texts_agree(const char *one, const char *other, bool *agree) {
    SCOPED_TEXT struct text first = {0};
    SCOPED_TEXT struct text second = {0};
    TRY(append_nameless(&first, one));
    TRY(append_nameless(&second, other));
    *agree = equal(text_string(&first), text_string(&second));
    return NULL;
}

static uint64_t mix(uint64_t digest, const void *pointer) {
    return (digest ^ digest >> 29 ^ KEY(pointer)) * 0x9e3779b97f4a7c15;
}

uint64_t function_fingerprint(LLVMValueRef function) {
    uint64_t digest = mix(0, function);
    FOR_BLOCKS (block, function) {
        FOR_INSTRUCTIONS (instruction, block) {
            digest = mix(digest, instruction);
            for (int i = LLVMGetNumOperands(instruction); i--;)
                digest = mix(digest, LLVMGetOperand(instruction, (unsigned)i));
        }
    }
    return digest;
}
