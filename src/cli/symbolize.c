// Reads requests as llvm-symbolizer and addr2line do, and answers each before waiting for the next.
#include "cli/commands.h"

#include "base/file.h"
#include "base/names.h"
#include "cli/symbolize_names.h"
#include "cli/symbolize_print.h"
#include "cli/terminal.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 16 };

#define BLANKS " \t\r"

struct named_file {
    llscope_binary *binary; // NULL when it could not be opened
    name_id path, failure;
    struct symbol_names symbols;
};

struct server {
    const struct symbolize_options *options;
    struct printer printer;
    struct names texts;
    struct named_file only; // the one that -e names
    ARRAY(struct named_file) files;
    struct map by_path; // to 1 + an index of `files`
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

static llscope_error *file_named(struct server *server, const char *path, size_t length,
                                 struct named_file **file) {
    name_id id = names_add(&server->texts, path, length);
    uint64_t *row = id ? map_slot(&server->by_path, id) : NULL;
    if (!row)
        return error_no_memory();
    if (!*row) {
        TRY(PUSH(server->files, {.path = id}));
        *row = server->files.count;
        llscope_error *error = open_binary(server->options, names_get(&server->texts, id),
                                           &LAST(server->files).binary);
        if (error)
            LAST(server->files).failure =
                names_intern(&server->texts, llscope_error_message(error));
        report(server, error);
    }
    *file = &server->files.items[*row - 1];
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

static llscope_error *respond(struct server *server, const struct request *request) {
    llscope_error *error = printer_answer(&server->printer, request);
    if (llscope_error_get_code(error) == LLSCOPE_ERROR_MEMORY)
        return error;
    report(server, error);
    return NULL;
}

// The length of the name in NAME or NAME+OFFSET. `rest` is what follows the word.
static size_t split_offset(const char *word, size_t length, const char *rest, uint64_t *offset) {
    const char *plus = memchr(word, '+', length);
    size_t name_length = plus ? (size_t)(plus - word) : length;
    rest = plus ? plus : rest + strspn(rest, BLANKS);
    if (!skip(&rest, "+"))
        return length;
    size_t digits = 0;
    const char *number = next_word(&rest, &digits);
    if (name_length && symbolize_parse_number(number, digits, false, offset))
        return name_length;
    return (size_t)(rest - word);
}

// addr2line answers for the first symbol of the name, or else for address 0.
static llscope_error *answer_symbol(struct server *server, struct named_file *file,
                                    struct request request, uint64_t offset) {
    SCOPED_ARRAY address_list addresses = {0};
    if (file->binary)
        TRY(symbol_names_find(&file->symbols, request.path, request.symbol, &addresses));
    FOR_EACH (address, addresses)
        *address += offset;
    if (server->options->gnu)
        TRY(PUSH(addresses, 0));
    request.addresses = addresses.items;
    request.count = server->options->gnu ? 1 : addresses.count;
    return respond(server, &request);
}

static llscope_error *answer(struct server *server, const char *line) {
    const struct symbolize_options *options = server->options;
    const char *at = line;
    struct request request = {skip(&at, "CODE ")    ? REQUEST_CODE
                              : skip(&at, "DATA ")  ? REQUEST_DATA
                              : skip(&at, "FRAME ") ? REQUEST_FRAME
                                                    : REQUEST_CODE};
    size_t path_length = 0;
    const char *path = NULL;
    if (!options->binary) {
        skip(&at, "FILE:");
        path = next_word(&at, &path_length);
    }
    size_t length = 0;
    const char *word = next_word(&at, &length);
    uint64_t number = 0;
    bool is_number = symbolize_parse_number(word, length, options->gnu, &number);
    bool is_symbol = !is_number && length && !isdigit((unsigned char)*word);
    if ((!is_number && !is_symbol && !options->gnu) || (path && !path_length)) {
        SCOPED_FREE char *named = path ? strndup(path, path_length) : NULL;
        return respond(server, &(struct request){.path = path ? named : options->binary});
    }
    struct named_file *file = &server->only;
    if (path)
        TRY(file_named(server, path, path_length, &file));
    request.path = names_get(&server->texts, file->path);
    request.binary = file->binary;
    request.failure = file->binary ? NULL : names_get(&server->texts, file->failure);
    request.addresses = &number;
    request.count = 1;
    if (!is_symbol)
        return respond(server, &request);
    SCOPED_FREE char *symbol = strndup(word, split_offset(word, length, at, &number));
    request.symbol = symbol;
    return symbol ? answer_symbol(server, file, request, number) : error_no_memory();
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
    if (options->binary) {
        server->only.path = names_intern(&server->texts, options->binary);
        TRY(text_check(&server->texts.text));
        TRY(open_binary(options, options->binary, &server->only.binary));
    }
    if (!options->addresses.count)
        return answer_input(server);
    if (options->json)
        json_open(&server->printer.json, NULL, '[');
    FOR_EACH (address, options->addresses) {
        if (!options->binary && !strpbrk(*address, BLANKS))
            return error_new(LLSCOPE_ERROR_ARGUMENT, "which file is %s in? Name it with -e BINARY",
                             *address);
        TRY(answer(server, *address));
    }
    if (options->json)
        json_close(&server->printer.json, ']');
    return flush(server);
}

static void close_file(struct named_file *file) {
    llscope_binary_close(file->binary);
    symbol_names_free(&file->symbols);
}

static void server_free(struct server *server) {
    printer_free(&server->printer);
    close_file(&server->only);
    FOR_EACH (file, server->files)
        close_file(file);
    array_free(&server->files);
    map_free(&server->by_path);
    names_free(&server->texts);
}

static int print_help(void) {
    fputs("Usage: llscope symbolize [OPTION...] -e BINARY [ADDRESS...]\n\n"
          "The function, file, line and inlined frames of each address, as llvm-symbolizer prints "
          "them.\n"
          "Without an ADDRESS it answers each line of standard input. Without -e, a line is\n"
          "[CODE|DATA|FRAME] BINARY ADDRESS. An ADDRESS may also be SYMBOL or "
          "SYMBOL+OFFSET.\n\nOptions:\n",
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
    server.printer.json = (struct json_writer){&server.printer.out, options.pretty};
    report(&server, serve(&server));
    return server.status;
}
