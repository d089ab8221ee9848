#include "compiler/driver/clang.h"

#include "base/descriptor.h"
#include "base/file.h"
#include "compiler/changes/reproducer.h"
#include "compiler/describe/exact_frames.h"
#include "compiler/driver/command.h"
#include "format/collectors.h"
#include "format/plugin_request.h"
#include "format/unit/unit.h"
#include "llscope/passes.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OBJECT_DESCRIPTOR = 5 };
#define OBJECT_PATH "/proc/self/fd/5"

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

static bool has_own_time_trace(const llscope_compile_options *options) {
    for (size_t i = 0; i < options->clang_argument_count; i++)
        if (asks_for_time_trace(options->clang_arguments[i]))
            return true;
    return false;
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
    command_add_joined(command, PASS_PLUGIN_OPTION, path.bytes);
    return NULL;
}

static llscope_error *add_own_headers(struct command *command) {
    SCOPED_TEXT struct text path = {0};
    TRY(private_file("include", &path));
    command_add_joined(command, "-idirafter", path.bytes);
    return NULL;
}

static llscope_error *build_command(struct command *command, const char *path,
                                    const llscope_compile_options *options, uint32_t collect,
                                    const char *output) {
    bool cxx = language_of(path) == LANGUAGE_CXX;
    bool wants_call_sites = collect & ~(uint32_t)(LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES);
    command_add(command, LLSCOPE_CLANG);
    command_add(command, cxx ? "--driver-mode=g++" : "--driver-mode=gcc");
    command_add(command, "-Qunused-arguments");
    command_add(command, "-fno-crash-diagnostics");
    if (collect != LLSCOPE_COLLECT_PASSES || options->changes)
        command_add(command, "-fno-discard-value-names"); // line tables name no variables
    command_add_joined(command, "-O", options->level ? options->level : "2");
    if (options->target)
        command_add_joined(command, "--target=", options->target);
    for (size_t i = 0; i < options->clang_argument_count; i++) {
        const char *argument = options->clang_arguments[i];
        bool is_standard = starts_with(argument, "-std=");
        wants_call_sites &= !is_about_profiles(argument);
        // Frames exist only after code generation, which LTO would put off.
        if (!starts_with(argument, "-flto") && !(is_standard && cxx != !!strstr(argument, "++")))
            command_add(command, argument);
        // clang reads -mllvm before it loads pass plugins, which may have options of their own.
        if (starts_with(argument, PASS_PLUGIN_OPTION))
            command_add_joined(command, "-fplugin=", argument + strlen(PASS_PLUGIN_OPTION));
    }
    TRY(add_own_headers(command));
    static const char *const types[] = {TYPE_OPTIONS};
    bool wants_types = collect & LLSCOPE_COLLECT_MEMORY;
    if (!asks_for_debug_info(options))
        command_add(command, wants_types ? types[0] : "-gline-tables-only");
    if (wants_types)
        command_add(command, types[1]);
    static const char *const call_sites[] = {CALL_SITE_OPTIONS};
    for (size_t i = 0; wants_call_sites && i < LENGTH(call_sites); i++)
        command_add(command, call_sites[i]);
    static const char *const frontend[] = {FRONTEND_OPTIONS};
    for (size_t i = 0; options->frontend && !has_own_time_trace(options) && i < LENGTH(frontend);
         i++)
        command_add(command, frontend[i]);
    if (equal(output, OBJECT_PATH))
        command_add(command, "-fno-temp-file");
    command_add(command, "-c");
    command_add(command, "-o");
    command_add(command, output);
    if (options->pipeline) {
        command_add(command, "-emit-llvm");
        command_add(command, "-Xclang");
        command_add(command, "-disable-llvm-passes");
        command_add(command, "-Xclang");
        command_add(command, "-disable-O0-optnone");
    }
    if (!options->pipeline || options->frontend)
        TRY(add_plugin(command));
    command_add_joined(command, "-x", cxx ? "c++" : "c");
    command_add_joined(command, path[0] == '-' || path[0] == '@' ? "./" : "", path);
    return text_check(&command->text);
}

static void close_files(const struct clang_job *job) {
    close_descriptor(&job->output);
    close_descriptor(&job->messages);
    close_descriptor(&job->bitcode_size);
    close_descriptor(&job->object);
}

// Keeps a descriptor clear of those that clang is given, even when standard streams are closed.
static int moved_up(int descriptor) {
    return descriptor_move_up(descriptor, OBJECT_DESCRIPTOR + 1);
}

// With a pipeline, clang only writes IR, to which the plugin adds the front end's times.
static void set_request(struct command *command, const llscope_compile_options *options,
                        uint32_t collect, uint32_t details, const char *more) {
    struct text *request = &command->variables;
    text_printf(request, PLUGIN_VARIABLE "=%c%c", options->frontend ? PLUGIN_FRONTEND : '.',
                has_own_time_trace(options) ? PLUGIN_USERS_TRACE : '.');
    if (options->pipeline) {
        text_append(request, (char[]){PLUGIN_BUILD, '\0'}, 2);
        return;
    }
    collectors_append_letters(request, collect);
    text_printf(request, "%c%c%c%s",
                details & LLSCOPE_PASSES_INSTRUCTIONS ? PLUGIN_INSTRUCTIONS : '.',
                details & LLSCOPE_PASSES_TIMELINE ? PLUGIN_TIMELINE : '.',
                options->remarks ? PLUGIN_REMARKS : '.', more);
    text_append(request, "", 1);
    struct tracker_request changes = changes_request(options);
    if (changes.function)
        command_set(command, PLUGIN_CHANGES_VARIABLE, changes.function);
    if (changes.run) {
        command_set(command, PLUGIN_RUN_VARIABLE, changes.run);
        command_set(command, PLUGIN_REPRODUCER_VARIABLE, changes.file);
    }
}

llscope_error *clang_start(const char *path, const llscope_compile_options *options,
                           uint32_t collect, uint32_t details, struct clang_job *job) {
    int ends[2] = {-1, -1};
    (void)!pipe2(ends, O_CLOEXEC);
    SCOPED_DESCRIPTOR int size_writer = moved_up(ends[1]);
    job->bitcode_size = moved_up(ends[0]);
    job->output = moved_up(memfd_create("clang-output", MFD_CLOEXEC));
    job->messages = moved_up(memfd_create("clang-messages", MFD_CLOEXEC));
    job->object = moved_up(memfd_create("clang-object", MFD_CLOEXEC));
    SCOPED(command_free) struct command command = {0};
    set_request(&command, options, collect, details,
                (char[]){asks_for_debug_info(options) ? '.' : PLUGIN_NO_DWARF, '\0'});
    llscope_error *error =
        (size_writer | job->bitcode_size | job->output | job->messages | job->object) < 0
            ? error_from_errno("cannot make room for clang's output")
            : build_command(&command, path, options, collect,
                            options->pipeline ? "-" : OBJECT_PATH);
    const struct redirection redirections[] = {
        {options->pipeline ? job->output : job->messages, STDOUT_FILENO},
        {job->output, PLUGIN_OUTPUT_DESCRIPTOR},
        {job->messages, STDERR_FILENO},
        {job->object, OBJECT_DESCRIPTOR},
        {size_writer, PLUGIN_SIZE_DESCRIPTOR}};
    if (!error)
        error = command_start(&command, redirections, LENGTH(redirections), &job->pid);
    if (error)
        close_files(job);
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

static llscope_error *explain(int status, const struct text *messages) {
    if (status == 0)
        return NULL;
    if (WIFSIGNALED(status))
        return error_new(LLSCOPE_ERROR_INPUT, "clang was ended by SIG%s\n%s",
                         sigabbrev_np(WTERMSIG(status)), text_string(messages));
    return error_new(LLSCOPE_ERROR_INPUT, "clang could not compile it:\n%s", text_string(messages));
}

llscope_error *clang_finish(struct clang_job *job, size_t skip, struct text *output,
                            struct text *object, struct text *messages) {
    int status = reap(job);
    llscope_error *error = read_range(job->messages, 0, SIZE_MAX, messages);
    error_keep_first(&error, read_range(job->output, skip, SIZE_MAX, output));
    if (object)
        error_keep_first(&error, read_range(job->object, 0, SIZE_MAX, object));
    close_files(job);
    return error ? error : explain(status, messages);
}

llscope_error *clang_build(const char *path, const llscope_compile_options *options,
                           const struct object_request *request, struct text *messages) {
    SCOPED(command_free) struct command command = {0};
    set_request(&command, options, request->collect, request->details,
                (char[]){PLUGIN_BUILD, request->keeps_text ? '.' : PLUGIN_NO_TEXT,
                         asks_for_debug_info(options) ? '.' : PLUGIN_ONLY_LINES, '\0'});
    command_set(&command, PLUGIN_ALLOCATORS_VARIABLE, request->allocators);
    TRY(build_command(&command, path, options, request->collect, request->output));
    int status = 0;
    TRY(command_capture(&command, messages, &status));
    return explain(status, messages);
}

void clang_cancel(struct clang_job *job) {
    if (!job->pid)
        return;
    kill(job->pid, SIGKILL);
    reap(job);
    close_files(job);
}
