#include "compiler/driver/link.h"

#include "compiler/driver/command.h"

#include <unistd.h>

enum { MOST_QUOTED = 4000 };

// Debian's libomp.so is in a package that conflicts with those of other LLVM versions.
static void add_openmp(struct command *command) {
    command_add(command, access(LLSCOPE_OPENMP, R_OK) == 0 ? "-fopenmp" : "-l:libomp.so.5");
}

static void add_users_arguments(struct command *command, const llscope_compile_options *options) {
    bool openmp = false;
    bool fixed_addresses = false;
    for (size_t i = 0; i < options->clang_argument_count; i++) {
        const char *argument = options->clang_arguments[i];
        if (is_one_of(argument, "-fpic -fPIC -fpie -fPIE -fno-pic -fno-PIC -fno-pie -fno-PIE"))
            fixed_addresses = starts_with(argument, "-fno-");
        if (is_one_of(argument, "-fopenmp -fopenmp=libomp -fno-openmp"))
            openmp = !starts_with(argument, "-fno-");
        else if (!starts_with(argument, "-flto") && !equal(argument, "-nostdlib"))
            command_add(command, argument);
    }
    if (openmp)
        add_openmp(command);
    if (fixed_addresses)
        command_add(command, "-no-pie");
}

// The C++ driver brings libstdc++ and libm, which are then loaded only if they are used.
static void spell(struct command *command, const llscope_compile_options *options,
                  const struct link_request *request) {
    static const char *const start[] = {LLSCOPE_CLANG,
                                        "--driver-mode=g++",
                                        "-Qunused-arguments",
                                        "-fuse-ld=lld",
                                        "-Wl,--allow-shlib-undefined,--disable-new-dtags",
                                        "-o"};
    for (size_t i = 0; i < LENGTH(start); i++)
        command_add(command, start[i]);
    command_add(command, request->output);
    command_add(command, request->first_library);
    for (size_t i = 0; i < request->count; i++)
        command_add(command, request->objects[i]);
    add_users_arguments(command, options);
    command_add(command, "-Wl,--as-needed");
}

// The source of the first object that is named from `*at` on, and before the next error.
static const char *next_source(const struct link_request *request, const char **at) {
    const char *limit = strstr(*at, "error: ");
    const char *source = NULL;
    const char *first = NULL;
    for (size_t i = 0; i < request->count; i++) {
        const char *found = strstr(*at, request->objects[i]);
        if (found && (!limit || found < limit) && (!first || found < first)) {
            first = found;
            source = request->sources[i];
        }
    }
    *at = first ? first + 1 : *at;
    return source;
}

static bool take_symbol(const char **at, const char *kind, struct text *symbol) {
    if (!starts_with(*at, kind))
        return false;
    *at += strlen(kind);
    text_clear(symbol);
    text_append(symbol, *at, strcspn(*at, "\n"));
    return true;
}

static const char *advice_for(const char *symbol) {
    if (starts_with(symbol, "__kmpc_"))
        return "It uses OpenMP; give -fopenmp.";
    if (starts_with(symbol, "__") && strstr(symbol, "san_"))
        return "It uses a sanitizer; give the same -fsanitize= option that made it.";
    if (starts_with(symbol, "_FortranA"))
        return "It needs flang's runtime; give the -L and -l options that `flang -### FILE` shows.";
    if (starts_with(symbol, "__zig_"))
        return "It needs Zig's runtime; give the archive that `zig build-lib -fcompiler-rt -fPIC` "
               "makes of an empty file.";
    return "Give the file that defines it, or its library with -l and -L.";
}

// The objects are temporary files, so the usual errors are told in terms of their sources. Any
// other is quoted as the linker gave it.
static llscope_error *explain(const struct link_request *request, const char *messages) {
    SCOPED_TEXT struct text told = {0};
    SCOPED_TEXT struct text symbol = {0};
    const char *advice = "";
    for (const char *at = messages; (at = strstr(at, "error: "));) {
        at += strlen("error: ");
        bool undefined = take_symbol(&at, "undefined symbol: ", &symbol);
        if (undefined && equal(text_string(&symbol), "main"))
            return error_new(
                LLSCOPE_ERROR_INPUT,
                "%s%s: there is no main function; `llscope stack` and `llscope passes` need none",
                request->sources[0], request->count > 1 ? " and the other files" : "");
        bool twice = !undefined && take_symbol(&at, "duplicate symbol: ", &symbol);
        const char *first = undefined || twice ? next_source(request, &at) : NULL;
        const char *second = twice && first ? next_source(request, &at) : NULL;
        if (undefined && first) {
            text_printf(&told, "%s: undefined symbol '%s'\n", first, text_string(&symbol));
            advice = *advice ? advice : advice_for(text_string(&symbol));
        } else if (second) {
            text_printf(&told, "%s: '%s' is defined in %s too\n", second, text_string(&symbol),
                        first);
        } else if (!starts_with(at, "linker command failed") && !starts_with(at, "too many err")) {
            text_clear(&told);
            break;
        }
    }
    if (!told.length)
        return error_new(LLSCOPE_ERROR_INPUT, "the program could not be linked:\n%.*s", MOST_QUOTED,
                         messages);
    return error_new(LLSCOPE_ERROR_INPUT, "%.*s%s", (int)told.length - !*advice, told.bytes,
                     advice);
}

llscope_error *link_program(const llscope_compile_options *options,
                            const struct link_request *request) {
    SCOPED(command_free) struct command command = {0};
    SCOPED_TEXT struct text messages = {0};
    spell(&command, options, request);
    int status = 0;
    TRY(command_capture(&command, &messages, &status));
    if (status)
        return explain(request, text_string(&messages));
    if (messages.length && options->warn)
        options->warn(options->user, messages.bytes);
    return NULL;
}
