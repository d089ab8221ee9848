// Reads requests as llvm-symbolizer and addr2line do, and answers each before waiting for the next.
#include "cli/commands.h"

#include "base/file.h"
#include "base/names.h"
#include "cli/symbolize_print.h"
#include "cli/terminal.h"

#include <errno.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 16 };

#define BLANKS " \t\r"

struct server {
    const struct symbolize_options *options;
    struct printer printer;
    llscope_binary *only; // the one that -e names
    struct names paths;
    struct map binaries; // from a path's id; 0 for a file that could not be opened
    int status;
};

static llscope_error *open_binary(const struct symbolize_options *options, const char *path,
                                  llscope_binary **binary) {
    llscope_binary_options how = {sizeof how, options->debug_folders.items, options->dwp,
                                  .keep_mangled = true};
    return llscope_binary_open(path, &how, binary);
}

// One bad request must not end a conversation, so its error is printed and it is answered.
static void report(struct server *server, llscope_error *error) {
    if (error)
        server->status = terminal_fail(error, STATUS_BAD_INPUT);
}

static llscope_error *binary_named(struct server *server, const char *path, size_t length,
                                   llscope_binary **binary) {
    name_id id = names_add(&server->paths, path, length);
    size_t known = server->binaries.count;
    uint64_t *slot = id ? map_slot(&server->binaries, id) : NULL;
    if (!slot)
        return error_no_memory();
    *binary = (llscope_binary *)(uintptr_t)*slot;
    if (server->binaries.count > known)
        report(server, open_binary(server->options, names_get(&server->paths, id), binary));
    *slot = KEY(*binary);
    return NULL;
}

static bool skip(const char **at, const char *prefix) {
    bool found = **at == *prefix && starts_with(*at, prefix);
    *at += found ? strlen(prefix) : 0;
    return found;
}

// The next word, which may be quoted. Its length is 0 when there is none.
static const char *next_word(const char **at, size_t *length) {
    const char *start = *at + strspn(*at, BLANKS);
    const char *close = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    *length = close ? (size_t)(close - ++start) : strcspn(start, BLANKS);
    *at = start + *length + !!close;
    return start;
}

static llscope_error *answer(struct server *server, const char *line) {
    const struct symbolize_options *options = server->options;
    const char *at = line;
    enum request_kind kind = REQUEST_CODE;
    if (!skip(&at, "CODE "))
        kind = skip(&at, "DATA ") ? REQUEST_DATA : skip(&at, "FRAME ") ? REQUEST_FRAME : kind;
    size_t path_length = 0;
    const char *path = NULL;
    if (!server->only) {
        skip(&at, "FILE:");
        path = next_word(&at, &path_length);
    }
    size_t length = 0;
    const char *word = next_word(&at, &length);
    uint64_t address = 0;
    llscope_binary *binary = server->only;
    if (!symbolize_parse_number(word, length, options->gnu, &address) || (path && !path_length)) {
        if (options->gnu)
            return printer_answer(&server->printer, kind, binary, 0);
        printer_answer_nonsense(&server->printer);
        return NULL;
    }
    if (path)
        TRY(binary_named(server, path, path_length, &binary));
    llscope_error *error = printer_answer(&server->printer, kind, binary, address);
    if (llscope_error_get_code(error) == LLSCOPE_ERROR_MEMORY)
        return error;
    report(server, error);
    return NULL;
}

static llscope_error *flush(struct server *server) {
    struct text *out = &server->printer.out;
    TRY(text_check(out));
    if (!file_write_all(STDOUT_FILENO, out->bytes, out->length))
        return error_from_errno("cannot write to standard output");
    text_clear(out);
    return NULL;
}

// Answers the whole lines, and keeps the rest.
static llscope_error *answer_lines(struct server *server, struct text *input) {
    TRY(text_check(input));
    char *line = input->bytes;
    char *end = line + input->length;
    for (char *stop; (stop = memchr(line, '\n', (size_t)(end - line))); line = stop + 1) {
        *stop = '\0';
        TRY(answer(server, line));
        if (server->printer.out.length >= BUFFER_BYTES)
            TRY(flush(server));
    }
    input->length = (size_t)(end - line);
    memmove(input->bytes, line, input->length);
    return flush(server);
}

static llscope_error *answer_input(struct server *server) {
    SCOPED_TEXT struct text input = {0};
    char buffer[BUFFER_BYTES];
    for (ssize_t got; (got = read(STDIN_FILENO, buffer, sizeof buffer)) != 0;) {
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return error_from_errno("cannot read standard input");
        text_append(&input, buffer, (size_t)got);
        TRY(answer_lines(server, &input));
    }
    if (!input.length)
        return NULL;
    text_add(&input, "\n");
    return answer_lines(server, &input);
}

static llscope_error *serve(struct server *server) {
    const struct symbolize_options *options = server->options;
    if (options->binary)
        TRY(open_binary(options, options->binary, &server->only));
    if (!options->addresses.count)
        return answer_input(server);
    FOR_EACH (address, options->addresses) {
        uint64_t number = 0;
        if (!server->only && symbolize_parse_number(*address, strlen(*address), false, &number))
            return error_new(LLSCOPE_ERROR_ARGUMENT, "which file is %s in? Name it with -e BINARY",
                             *address);
        TRY(answer(server, *address));
    }
    return flush(server);
}

static void server_free(struct server *server) {
    printer_free(&server->printer);
    llscope_binary_close(server->only);
    FOR_MAP (binary, &server->binaries)
        llscope_binary_close((llscope_binary *)(uintptr_t)binary->value);
    map_free(&server->binaries);
    names_free(&server->paths);
}

static int print_help(void) {
    fputs("Usage: llscope symbolize [OPTION...] -e BINARY [ADDRESS...]\n\n"
          "The function, file, line and inlined frames of each address, as llvm-symbolizer prints "
          "them.\n"
          "Without an ADDRESS it answers each line of standard input. Without -e, a line is\n"
          "[CODE|DATA|FRAME] BINARY ADDRESS.\n\nOptions:\n",
          stdout);
    symbolize_options_print_help();
    fputs("\nExample:\n  llscope symbolize -e prog 0x1139\n"
          "  llscope symbolize --output-style=GNU -fiCe prog < addresses.txt\n",
          stdout);
    return 0;
}

bool is_symbolizer_name(const char *program) {
    return starts_with(basename(program), "llvm-symbolizer") ||
           strstr(basename(program), "addr2line");
}

int command_symbolize(const char *program, char **arguments) {
    SCOPED(symbolize_options_free) struct symbolize_options options;
    llscope_error *error =
        symbolize_options_parse(&options, arguments, strstr(basename(program), "addr2line"));
    if (error)
        return terminal_fail(error, STATUS_BAD_INPUT);
    if (options.help)
        return print_help();
    if (options.version) {
        printf("llscope %s, LLVM %s\n", llscope_version(), llscope_llvm_version());
        return 0;
    }
    SCOPED(server_free) struct server server = {&options, {&options}};
    report(&server, serve(&server));
    return server.status;
}
