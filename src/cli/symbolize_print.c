#include "cli/symbolize_print.h"

#include "bridge/demangle.h"

#include <inttypes.h>

// The answer to one request, while it is printed.
struct answer {
    struct printer *printer;
    llscope_symbol_info symbol;
    uint32_t count, first_discriminator;
};

// printf would take most of the time.
static void add_number(struct text *out, char before, uint32_t number) {
    char digits[12];
    char *at = digits + sizeof digits;
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    *--at = before;
    text_append(out, at, (size_t)(digits + sizeof digits - at));
}

static const char *or_unknown(const char *text) {
    return text && *text ? text : "??";
}

static const char *shown_name(struct printer *printer, const char *name) {
    if (!name || name[0] != '_' || !printer->options->demangle)
        return or_unknown(name);
    uint64_t *slot = map_slot(&printer->demangled, KEY(name));
    if (slot && !*slot)
        *slot = KEY(printer->options->gnu ? bridge_demangle_as_gnu(name)
                                          : bridge_demangle_as_llvm(name));
    printer->out.failed |= !slot || !*slot;
    return slot && *slot ? (const char *)(uintptr_t)*slot : name;
}

static const char *shown_file(const struct symbolize_options *options,
                              const llscope_binary_frame *frame) {
    const char *file = options->paths == PATH_RELATIVE ? frame->relative_file : frame->file;
    const char *slash = file && options->paths == PATH_BASE ? strrchr(file, '/') : NULL;
    return slash ? slash + 1 : file;
}

static void add_function(struct answer *answer, const char *name) {
    struct printer *printer = answer->printer;
    if (printer->options->functions == FUNCTION_NONE)
        return;
    text_add(&printer->out, shown_name(printer, name));
    text_add(&printer->out, printer->options->pretty ? " at " : "\n");
}

// The symbol table names the outermost function, whatever the debug info calls it.
static int add_llvm_frame(void *user, const llscope_binary_frame *frame) {
    struct answer *answer = user;
    const struct symbolize_options *options = answer->printer->options;
    struct text *out = &answer->printer->out;
    bool linkage = options->functions == FUNCTION_LINKAGE;
    const char *name = linkage && frame->linkage_name ? frame->linkage_name : frame->short_name;
    const char *file = shown_file(options, frame);
    if (linkage && answer->symbol.name && !(frame->inlined && options->inlines)) {
        name = answer->symbol.name;
        file = file ? file : answer->symbol.file;
    }
    if (answer->count++ && options->pretty && options->functions != FUNCTION_NONE)
        text_add(out, " (inlined by) ");
    add_function(answer, name);
    text_add(out, or_unknown(file));
    add_number(out, ':', frame->line);
    add_number(out, ':', frame->column);
    text_add(out, "\n");
    return !options->inlines;
}

static const char *gnu_name(const struct answer *answer, const llscope_binary_frame *frame) {
    if (answer->printer->options->functions == FUNCTION_SHORT)
        return frame->short_name;
    if (frame->linkage_name)
        return frame->linkage_name;
    // Only the innermost frame falls back on the symbol table, and only where it is the sole frame.
    const char *symbol = !answer->count && !frame->inlined ? answer->symbol.name : NULL;
    return symbol && (!frame->short_name || starts_with(symbol, "_Z")) ? symbol : frame->short_name;
}

static int add_gnu_frame(void *user, const llscope_binary_frame *frame) {
    struct answer *answer = user;
    const struct symbolize_options *options = answer->printer->options;
    struct text *out = &answer->printer->out;
    const char *name = gnu_name(answer, frame);
    const char *file = shown_file(options, frame);
    if (!answer->count && !name && !file) {
        if (options->functions != FUNCTION_NONE)
            text_add(out, options->pretty ? "?? " : "??\n");
        text_add(out, "??:0\n");
        return 1;
    }
    if (!answer->count++)
        answer->first_discriminator = frame->discriminator;
    else if (options->pretty)
        text_add(out, " (inlined by) ");
    add_function(answer, name);
    text_add(out, or_unknown(file ? file : answer->symbol.file));
    if (frame->line)
        add_number(out, ':', frame->line);
    else
        text_add(out, ":?");
    // addr2line repeats the innermost frame's discriminator on every line.
    if (frame->line && answer->first_discriminator)
        text_printf(out, " (discriminator %u)", answer->first_discriminator);
    text_add(out, "\n");
    return !options->inlines;
}

// addr2line takes the last symbol in the section, and llvm-symbolizer any that has not ended.
static void drop_far_symbol(struct answer *answer, uint64_t address) {
    llscope_symbol_info *symbol = &answer->symbol;
    if (answer->printer->options->gnu ? !symbol->same_section
                                      : symbol->bytes && address - symbol->start >= symbol->bytes)
        *symbol = (llscope_symbol_info){symbol->size, .file = symbol->line ? symbol->file : NULL,
                                        .line = symbol->line};
}

static llscope_error *add_code(struct answer *answer, llscope_binary *binary, uint64_t address) {
    llscope_binary_frame_callback add =
        answer->printer->options->gnu ? add_gnu_frame : add_llvm_frame;
    if (!binary) {
        add(answer, &(llscope_binary_frame){0});
        return NULL;
    }
    TRY(llscope_binary_symbol(binary, address, &answer->symbol));
    drop_far_symbol(answer, address);
    return llscope_binary_frames(binary, address, add, answer);
}

static llscope_error *add_data(struct answer *answer, llscope_binary *binary, uint64_t address) {
    const llscope_symbol_info *symbol = &answer->symbol;
    llscope_error *error = binary ? llscope_binary_global(binary, address, &answer->symbol) : NULL;
    drop_far_symbol(answer, address);
    struct text *out = &answer->printer->out;
    text_printf(out, "%s\n%" PRIu64 " %" PRIu64 "\n", shown_name(answer->printer, symbol->name),
                symbol->start, symbol->bytes);
    if (symbol->file)
        text_printf(out, "%s:%u\n", symbol->file, symbol->line);
    else
        text_add(out, "??:?\n");
    return error;
}

static void add_figure(struct text *out, bool known, int64_t figure, char after) {
    if (known)
        text_printf(out, "%" PRId64 "%c", figure, after);
    else
        text_printf(out, "??%c", after);
}

static int add_local(void *user, const llscope_binary_local *local) {
    struct answer *answer = user;
    struct text *out = &answer->printer->out;
    answer->count++;
    text_printf(out, "%s\n%s\n%s:%u\n", or_unknown(local->function), or_unknown(local->name),
                or_unknown(local->file), local->line);
    add_figure(out, local->has_offset, local->offset, ' ');
    add_figure(out, local->has_bytes, (int64_t)local->bytes, ' ');
    add_figure(out, local->has_tag_offset, (int64_t)local->tag_offset, '\n');
    return 0;
}

static llscope_error *add_locals(struct answer *answer, llscope_binary *binary, uint64_t address) {
    llscope_error *error =
        binary ? llscope_binary_locals(binary, address, add_local, answer) : NULL;
    if (!answer->count)
        text_add(&answer->printer->out, "??\n");
    return error;
}

llscope_error *printer_answer(struct printer *printer, enum request_kind kind,
                              llscope_binary *binary, uint64_t address) {
    const struct symbolize_options *options = printer->options;
    if (options->print_address)
        text_printf(&printer->out, "0x%0*" PRIx64 "%s",
                    options->gnu ? 2 * (int)llscope_binary_pointer_bytes(binary) : 0, address,
                    options->pretty ? ": " : "\n");
    struct answer answer = {printer, {sizeof answer.symbol}};
    address -= options->adjustment;
    llscope_error *error = kind == REQUEST_CODE   ? add_code(&answer, binary, address)
                           : kind == REQUEST_DATA ? add_data(&answer, binary, address)
                                                  : add_locals(&answer, binary, address);
    if (!options->gnu)
        text_add(&printer->out, "\n");
    return error;
}

void printer_answer_nonsense(struct printer *printer) {
    add_llvm_frame(&(struct answer){printer}, &(llscope_binary_frame){0});
    text_add(&printer->out, "\n");
}

void printer_free(struct printer *printer) {
    FOR_MAP (name, &printer->demangled)
        free((void *)(uintptr_t)name->value);
    map_free(&printer->demangled);
    text_free(&printer->out);
}
