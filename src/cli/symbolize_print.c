#include "cli/symbolize_print.h"

#include "bridge/demangle.h"

#include <inttypes.h>

// The answer to one request, while it is printed.
struct answer {
    struct printer *printer;
    llscope_symbol_info symbol;
    uint32_t count, first_discriminator;
    bool by_name; // a symbol was asked for, so there is one frame for each of its addresses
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
        return name;
    uint64_t *slot = map_slot(&printer->demangled, KEY(name));
    if (slot && !*slot)
        *slot = KEY(printer->options->gnu ? bridge_demangle_as_gnu(name)
                                          : bridge_demangle_as_llvm(name));
    printer->out.failed |= !slot || !*slot;
    return slot && *slot ? (const char *)(uintptr_t)*slot : name;
}

static const char *shown_file(const struct symbolize_options *options, const char *absolute,
                              const char *relative) {
    const char *file = options->paths == PATH_RELATIVE ? relative : absolute;
    const char *slash = file && options->paths == PATH_BASE ? strrchr(file, '/') : NULL;
    return slash ? slash + 1 : file;
}

static void add_function(struct answer *answer, const char *name) {
    struct printer *printer = answer->printer;
    if (printer->options->functions == FUNCTION_NONE)
        return;
    text_add(&printer->out, or_unknown(shown_name(printer, name)));
    text_add(&printer->out, printer->options->pretty ? " at " : "\n");
}

// A frame as llvm-symbolizer has it.
struct llvm_frame {
    const char *name, *file;
    uint32_t line, column, discriminator;
    llscope_function_start start;
};

static void add_verbose_place(struct text *out, const struct llvm_frame *frame) {
    text_printf(out, "  Filename: %s\n", or_unknown(frame->file));
    if (frame->start.line)
        text_printf(out, "  Function start filename: %s\n  Function start line: %u\n",
                    frame->start.file ? frame->start.file : "", frame->start.line);
    if (frame->start.has_address)
        text_printf(out, "  Function start address: 0x%" PRIx64 "\n", frame->start.address);
    text_printf(out, "  Line: %u\n  Column: %u\n", frame->line, frame->column);
    if (frame->discriminator)
        text_printf(out, "  Discriminator: %u\n", frame->discriminator);
}

static void add_text_frame(struct answer *answer, const struct llvm_frame *frame) {
    const struct symbolize_options *options = answer->printer->options;
    struct text *out = &answer->printer->out;
    if (answer->count && !answer->by_name && options->pretty && options->functions != FUNCTION_NONE)
        text_add(out, " (inlined by) ");
    add_function(answer, frame->name);
    if (options->verbose) {
        add_verbose_place(out, frame);
        return;
    }
    text_add(out, or_unknown(frame->file));
    add_number(out, ':', frame->line);
    add_number(out, ':', frame->column);
    text_add(out, "\n");
}

static void add_json_frame(struct printer *printer, const struct llvm_frame *frame) {
    struct json_writer *json = &printer->json;
    bool named = printer->options->functions != FUNCTION_NONE;
    json_open(json, NULL, '{');
    json_put_number(json, "Column", frame->column);
    json_put_number(json, "Discriminator", frame->discriminator);
    json_put_text(json, "FileName", frame->file);
    json_put_text(json, "FunctionName", named ? shown_name(printer, frame->name) : NULL);
    json_put_number(json, "Line", frame->line);
    json_put_hex(json, "StartAddress", frame->start.has_address, frame->start.address);
    json_put_text(json, "StartFileName", frame->start.file);
    json_put_number(json, "StartLine", frame->start.line);
    json_close(json, '}');
}

static void add_shown_frame(struct answer *answer, const struct llvm_frame *frame) {
    if (answer->printer->options->json)
        add_json_frame(answer->printer, frame);
    else
        add_text_frame(answer, frame);
    answer->count++;
}

// The symbol table names the outermost function, whatever the debug info calls it.
static int add_llvm_frame(void *user, const llscope_binary_frame *frame) {
    struct answer *answer = user;
    const struct symbolize_options *options = answer->printer->options;
    bool linkage = options->functions == FUNCTION_LINKAGE;
    bool inlines = options->inlines && !answer->by_name;
    struct llvm_frame shown = {linkage && frame->linkage_name ? frame->linkage_name
                                                              : frame->short_name,
                               shown_file(options, frame->file, frame->relative_file), frame->line,
                               frame->column, frame->discriminator};
    if (options->verbose || options->json) {
        shown.start.size = sizeof shown.start;
        llscope_error_destroy(llscope_binary_frame_start(frame, &shown.start));
        shown.start.file = shown_file(options, shown.start.file, shown.start.relative_file);
    }
    if (linkage && answer->symbol.name && !(frame->inlined && inlines)) {
        shown.name = answer->symbol.name;
        shown.file = shown.file ? shown.file : answer->symbol.file;
        shown.start.has_address = true;
        shown.start.address = answer->symbol.start;
    }
    if (shown.file || !answer->by_name)
        add_shown_frame(answer, &shown);
    return !inlines;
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
    const char *file = shown_file(options, frame->file, frame->relative_file);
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

static llscope_error *add_frames(struct answer *answer, llscope_binary *binary, uint64_t address) {
    TRY(llscope_binary_symbol(binary, address, &answer->symbol));
    drop_far_symbol(answer, address);
    return llscope_binary_frames(
        binary, address, answer->printer->options->gnu ? add_gnu_frame : add_llvm_frame, answer);
}

// A symbol's addresses are not adjusted.
static uint64_t address_at(const struct answer *answer, const struct request *request, size_t i) {
    return request->addresses[i] - (request->symbol ? 0 : answer->printer->options->adjustment);
}

static llscope_error *add_code(struct answer *answer, const struct request *request) {
    const struct symbolize_options *options = answer->printer->options;
    llscope_error *error = NULL;
    for (size_t i = 0; request->binary && i < request->count && !error; i++)
        error = add_frames(answer, request->binary, address_at(answer, request, i));
    if (!request->binary && options->gnu)
        add_gnu_frame(answer, &(llscope_binary_frame){0});
    else if (!answer->count && !options->gnu && !(options->json && answer->by_name))
        add_shown_frame(answer, &(struct llvm_frame){0});
    return error;
}

// Where several symbols have the name, the request is about none of them.
static bool has_one_address(const struct request *request) {
    return request->binary && request->count == 1;
}

static llscope_error *add_data(struct answer *answer, const struct request *request) {
    struct printer *printer = answer->printer;
    const llscope_symbol_info *symbol = &answer->symbol;
    llscope_error *error = NULL;
    if (has_one_address(request)) {
        uint64_t address = address_at(answer, request, 0);
        error = llscope_binary_global(request->binary, address, &answer->symbol);
        drop_far_symbol(answer, address);
    }
    const char *name = shown_name(printer, symbol->name);
    if (printer->options->json) {
        json_put_text(&printer->json, "Name", name);
        json_put_hex(&printer->json, "Size", true, symbol->bytes);
        json_put_hex(&printer->json, "Start", true, symbol->start);
        return error;
    }
    text_printf(&printer->out, "%s\n%" PRIu64 " %" PRIu64 "\n", or_unknown(name), symbol->start,
                symbol->bytes);
    if (symbol->file)
        text_printf(&printer->out, "%s:%u\n", symbol->file, symbol->line);
    else
        text_add(&printer->out, "??:?\n");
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

static int add_json_local(void *user, const llscope_binary_local *local) {
    struct json_writer *json = &((struct answer *)user)->printer->json;
    json_open(json, NULL, '{');
    json_put_text(json, "DeclFile", local->file);
    json_put_number(json, "DeclLine", local->line);
    if (local->has_offset)
        json_put_number(json, "FrameOffset", local->offset);
    json_put_text(json, "FunctionName", local->function);
    json_put_text(json, "Name", local->name);
    json_put_hex(json, "Size", local->has_bytes, local->bytes);
    json_put_hex(json, "TagOffset", local->has_tag_offset, local->tag_offset);
    json_close(json, '}');
    return 0;
}

static llscope_error *add_locals(struct answer *answer, const struct request *request) {
    bool json = answer->printer->options->json;
    llscope_error *error =
        has_one_address(request)
            ? llscope_binary_locals(request->binary, address_at(answer, request, 0),
                                    json ? add_json_local : add_local, answer)
            : NULL;
    if (!answer->count && !json)
        text_add(&answer->printer->out, "??\n");
    return error;
}

static llscope_error *add_body(struct answer *answer, const struct request *request) {
    return request->kind == REQUEST_CODE   ? add_code(answer, request)
           : request->kind == REQUEST_DATA ? add_data(answer, request)
                                           : add_locals(answer, request);
}

static llscope_error *add_json_body(struct answer *answer, const struct request *request,
                                    const char *key) {
    bool is_list = request->kind != REQUEST_DATA;
    json_open(&answer->printer->json, key, is_list ? '[' : '{');
    llscope_error *error = add_body(answer, request);
    json_close(&answer->printer->json, is_list ? ']' : '}');
    return error;
}

// LLVM sorts the keys.
static llscope_error *add_json(struct answer *answer, const struct request *request) {
    static const char *const keys[] = {
        [REQUEST_CODE] = "Loc", [REQUEST_DATA] = "Data", [REQUEST_FRAME] = "Frame"};
    struct json_writer *json = &answer->printer->json;
    bool comes_last = request->kind == REQUEST_CODE && !request->symbol;
    llscope_error *error = NULL;
    json_open(json, NULL, '{');
    if (!request->symbol && request->count)
        json_put_hex(json, "Address", true, *request->addresses);
    if (request->failure) {
        json_open(json, "Error", '{');
        json_put_text(json, "Message", request->failure);
        json_close(json, '}');
    } else if (!comes_last) {
        error = add_json_body(answer, request, keys[request->kind]);
    }
    json_put_text(json, "ModuleName", request->path);
    if (request->symbol)
        json_put_text(json, "SymName", request->symbol);
    if (comes_last && !request->failure)
        error = add_json_body(answer, request, "Symbol");
    json_close(json, '}');
    return error;
}

llscope_error *printer_answer(struct printer *printer, const struct request *request) {
    const struct symbolize_options *options = printer->options;
    struct answer answer = {printer, {sizeof answer.symbol}, .by_name = request->symbol};
    if (options->json)
        return add_json(&answer, request);
    if (options->print_address && request->count && (options->gnu || !request->symbol))
        text_printf(&printer->out, "0x%0*" PRIx64 "%s",
                    options->gnu ? 2 * (int)llscope_binary_pointer_bytes(request->binary) : 0,
                    *request->addresses, options->pretty ? ": " : "\n");
    llscope_error *error = add_body(&answer, request);
    if (!options->gnu)
        text_add(&printer->out, "\n");
    return error;
}

void printer_free(struct printer *printer) {
    FOR_MAP (name, &printer->demangled)
        free((void *)(uintptr_t)name->value);
    map_free(&printer->demangled);
    text_free(&printer->out);
}
