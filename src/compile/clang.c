#include "compile/clang.h"

#include "base/array.h"
#include "base/file.h"
#include "base/spawn.h"
#include "compile/plugin.h"
#include "describe/exact_frames.h"
#include "llscope/passes.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum language language_of(const char *path) {
    const char *dot = strrchr(path, '.');
    if (!dot)
        return LANGUAGE_NONE;
    // ".C" is C++ to every Unix compiler.
    if (equal(dot, ".c"))
        return LANGUAGE_C;
    static const char *const cxx[] = {".c", ".cc", ".cpp", ".cxx", ".c++"};
    for (size_t i = 0; i < LENGTH(cxx); i++)
        if (strcasecmp(dot, cxx[i]) == 0)
            return LANGUAGE_CXX;
    if (strcasecmp(dot, ".rs") == 0)
        return LANGUAGE_RUST;
    return strcasecmp(dot, ".ll") == 0 || strcasecmp(dot, ".bc") == 0 ? LANGUAGE_IR : LANGUAGE_NONE;
}

// The arguments lie one after another in `text`.
struct command {
    struct text text;
    size_t count;
};

static void add_joined(struct command *command, const char *first, const char *second) {
    text_add(&command->text, first);
    text_append(&command->text, second, strlen(second) + 1);
    command->count++;
}

static void add(struct command *command, const char *argument) {
    add_joined(command, "", argument);
}

static bool asks_for_debug_info(const llscope_compile_options *options) {
    bool asks = false;
    for (size_t i = 0; i < options->clang_argument_count; i++) {
        const char *argument = options->clang_arguments[i];
        if (is_one_of(argument, "-g -g1 -g2 -g3 -ggdb -ggdb1 -ggdb2 -ggdb3 -glldb -gdwarf "
                                "-gdwarf-2 -gdwarf-3 -gdwarf-4 -gdwarf-5 -gline-tables-only"))
            asks = true;
        else if (is_one_of(argument, "-g0 -ggdb0 -gline-directives-only"))
            asks = false;
    }
    return asks;
}

llscope_error *private_file(const char *name, struct text *path) {
    Dl_info library;
    if (!dladdr((void *)private_file, &library) || !library.dli_fname)
        return error_new(LLSCOPE_ERROR_SYSTEM, "cannot find where llscope is installed");
    const char *slash = strrchr(library.dli_fname, '/');
    SCOPED_FREE char *given =
        strndup(library.dli_fname, slash ? (size_t)(slash + 1 - library.dli_fname) : 0);
    SCOPED_FREE char *folder = given ? realpath(*given ? given : ".", NULL) : NULL;
    if (!folder)
        return error_from_errno("cannot find where llscope is installed");
    text_printf(path, "%s/llscope/%s", folder, name);
    return text_check(path);
}

static llscope_error *add_plugin(struct command *command) {
    SCOPED_TEXT struct text path = {0};
    TRY(private_file(LLSCOPE_PLUGIN_FILE, &path));
    if (access(path.bytes, R_OK) != 0)
        return error_from_errno("cannot use llscope's clang plugin %s", path.bytes);
    add_joined(command, PASS_PLUGIN_OPTION, path.bytes);
    return NULL;
}

static llscope_error *add_own_headers(struct command *command) {
    SCOPED_TEXT struct text path = {0};
    TRY(private_file("include", &path));
    add_joined(command, "-idirafter", path.bytes);
    return NULL;
}

static llscope_error *build_command(struct command *command, const char *path,
                                    const llscope_compile_options *options, uint32_t collect) {
    bool cxx = language_of(path) == LANGUAGE_CXX;
    bool wants_call_sites = collect & ~(uint32_t)(LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES);
    add(command, LLSCOPE_CLANG);
    add(command, cxx ? "--driver-mode=g++" : "--driver-mode=gcc");
    add(command, "-Qunused-arguments");
    add(command, "-fno-crash-diagnostics");
    if (collect != LLSCOPE_COLLECT_PASSES)
        add(command, "-fno-discard-value-names"); // line tables name no variables
    add_joined(command, "-O", options->level ? options->level : "2");
    if (options->target)
        add_joined(command, "--target=", options->target);
    for (size_t i = 0; i < options->clang_argument_count; i++) {
        const char *argument = options->clang_arguments[i];
        bool is_standard = starts_with(argument, "-std=");
        wants_call_sites &= !is_about_profiles(argument);
        // Frames exist only after code generation, which LTO would put off.
        if (!starts_with(argument, "-flto") && !(is_standard && cxx != !!strstr(argument, "++")))
            add(command, argument);
        // clang reads -mllvm before it loads pass plugins, which may have options of their own.
        if (starts_with(argument, PASS_PLUGIN_OPTION))
            add_joined(command, "-fplugin=", argument + strlen(PASS_PLUGIN_OPTION));
    }
    TRY(add_own_headers(command));
    if (!asks_for_debug_info(options))
        add(command, "-gline-tables-only");
    static const char *const call_sites[] = {CALL_SITE_OPTIONS};
    for (size_t i = 0; wants_call_sites && i < LENGTH(call_sites); i++)
        add(command, call_sites[i]);
    add(command, "-c");
    add(command, "-o");
    if (options->pipeline) {
        add(command, "-");
        add(command, "-emit-llvm");
        add(command, "-Xclang");
        add(command, "-disable-llvm-passes");
        add(command, "-Xclang");
        add(command, "-disable-O0-optnone");
    } else {
        add(command, "/dev/null");
        TRY(add_plugin(command));
    }
    add_joined(command, "-x", cxx ? "c++" : "c");
    add_joined(command, path[0] == '-' || path[0] == '@' ? "./" : "", path);
    return text_check(&command->text);
}

static llscope_error *spawn(const struct command *command, char *request, int size_writer,
                            int standard_output, struct clang_job *job) {
    SCOPED_ARRAY ARRAY(char *) arguments = { 0 };
    SCOPED_ARRAY ARRAY(char *) environment = { 0 };
    for (size_t i = 0, at = 0; i < command->count; i++, at += strlen(command->text.bytes + at) + 1)
        TRY(PUSH(arguments, command->text.bytes + at));
    TRY(PUSH(arguments, NULL));
    TRY(PUSH(environment, request));
    for (char **variable = environ; variable && *variable; variable++)
        TRY(PUSH(environment, *variable));
    TRY(PUSH(environment, NULL));
    const struct redirection redirections[] = {{standard_output, STDOUT_FILENO},
                                               {job->output, PLUGIN_OUTPUT_DESCRIPTOR},
                                               {job->messages, STDERR_FILENO},
                                               {size_writer, PLUGIN_SIZE_DESCRIPTOR}};
    return spawn_tool(arguments.items, environment.items, redirections, LENGTH(redirections),
                      &job->pid);
}

static void close_files(const struct clang_job *job) {
    close_descriptor(&job->output);
    close_descriptor(&job->messages);
    close_descriptor(&job->bitcode_size);
}

// Keeps a descriptor clear of those that clang is given, even when standard streams are closed.
static int moved_up(int descriptor) {
    SCOPED_DESCRIPTOR int old = descriptor;
    return old < 0 ? old : fcntl(old, F_DUPFD_CLOEXEC, PLUGIN_OUTPUT_DESCRIPTOR + 1);
}

llscope_error *clang_start(const char *path, const llscope_compile_options *options,
                           uint32_t collect, uint32_t details, struct clang_job *job) {
    char request[] = PLUGIN_VARIABLE "=......";
    char *letters = strchr(request, '.');
    letters[0] = collect & LLSCOPE_COLLECT_FRAMES ? PLUGIN_FRAMES : '.';
    letters[1] = collect & LLSCOPE_COLLECT_PASSES ? PLUGIN_PASSES : '.';
    letters[2] = asks_for_debug_info(options) ? '.' : PLUGIN_NO_DWARF;
    letters[3] = details & LLSCOPE_PASSES_INSTRUCTIONS ? PLUGIN_INSTRUCTIONS : '.';
    letters[4] = details & LLSCOPE_PASSES_TIMELINE ? PLUGIN_TIMELINE : '.';
    letters[5] = collect & COLLECT_EXACT_FRAMES ? PLUGIN_EXACT_FRAMES : '.';
    int ends[2] = {-1, -1};
    (void)!pipe2(ends, O_CLOEXEC);
    SCOPED_DESCRIPTOR int size_writer = moved_up(ends[1]);
    job->bitcode_size = moved_up(ends[0]);
    job->output = moved_up(memfd_create("clang-output", MFD_CLOEXEC));
    job->messages = moved_up(memfd_create("clang-messages", MFD_CLOEXEC));
    struct command command = {0};
    llscope_error *error = (size_writer | job->bitcode_size | job->output | job->messages) < 0
                               ? error_from_errno("cannot make room for clang's output")
                               : build_command(&command, path, options, collect);
    if (!error)
        error = spawn(&command, request, size_writer,
                      options->pipeline ? job->output : job->messages, job);
    if (error)
        close_files(job);
    text_free(&command.text);
    return error;
}

// clang shares the file's position, so this leaves that alone.
static llscope_error *read_range(int descriptor, size_t start, size_t end, struct text *contents) {
    char buffer[16384];
    while (start < end) {
        ssize_t got = pread(descriptor, buffer, MIN_OF(sizeof buffer, end - start), (off_t)start);
        if (got < 0)
            return error_from_errno("cannot read clang's output");
        if (!got)
            break;
        text_append(contents, buffer, (size_t)got);
        start += (size_t)got;
    }
    return text_check(contents);
}

llscope_error *clang_read_bitcode(const struct clang_job *job, struct text *bitcode) {
    uint64_t size = 0;
    while (read(job->bitcode_size, &size, sizeof size) < 0 && errno == EINTR)
        continue;
    return read_range(job->output, 0, size, bitcode);
}

static int reap(struct clang_job *job) {
    int status = 0;
    while (waitpid(job->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    job->pid = 0;
    return status;
}

llscope_error *clang_finish(struct clang_job *job, size_t skip, struct text *output,
                            struct text *messages) {
    int status = reap(job);
    llscope_error *error = read_range(job->messages, 0, SIZE_MAX, messages);
    error_keep_first(&error, read_range(job->output, skip, SIZE_MAX, output));
    close_files(job);
    if (error || status == 0)
        return error;
    if (WIFSIGNALED(status))
        return error_new(LLSCOPE_ERROR_INPUT, "clang was ended by SIG%s\n%s",
                         sigabbrev_np(WTERMSIG(status)), text_string(messages));
    return error_new(LLSCOPE_ERROR_INPUT, "clang could not compile it:\n%s", text_string(messages));
}

void clang_cancel(struct clang_job *job) {
    if (!job->pid)
        return;
    kill(job->pid, SIGKILL);
    reap(job);
    close_files(job);
}
