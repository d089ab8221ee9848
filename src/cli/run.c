#include "cli/commands.h"

#include "cli/libraries.h"
#include "cli/loader.h"
#include "cli/results.h"
#include "cli/runtimes.h"
#include "cli/terminal.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

// The program's exit handlers need these after main has returned.
static struct loaded_program program;
static ARRAY(char *) arguments;

static void run_destructors(void) {
    for (uint32_t i = program.destructors.count; i--;)
        program.destructors.items[i].function(0, NULL, NULL);
}

// std::ostream::flush, std::cout and std::clog.
void flush_stream(void *stream) __asm__("_ZNSo5flushEv");
extern void *standard_output __asm__("_ZSt4cout");
extern void *standard_log __asm__("_ZSt4clog");

// LLVM's own destructors would give the program's allocator memory that it never handed out.
static void exit_before_llvm(int status, void *unused) {
    (void)unused;
    // Their first word is zero until the C++ library has constructed them.
    if (standard_output) {
        flush_stream((void *)&standard_output);
        flush_stream((void *)&standard_log);
    }
    fflush(NULL);
    _exit(status);
}

static bool replaces_allocator(void) {
    FOR_EACH (replacement, program.replacements)
        if (equal(replacement->symbol, "free") || starts_with(replacement->symbol, "_Zdl"))
            return true;
    return false;
}

// The program is named after its first file, without the extension.
static llscope_error *make_arguments(const struct child *child) {
    const char *file = child->files.items[0];
    TRY(PUSH(arguments, strndup(file, (size_t)(strrchr(file, '.') - file))));
    if (!arguments.items[0])
        return error_no_memory();
    for (char **argument = child->options->program_arguments; argument && *argument; argument++)
        TRY(PUSH(arguments, *argument));
    char *slash = strrchr(arguments.items[0], '/');
    program_invocation_name = arguments.items[0];
    program_invocation_short_name = slash ? slash + 1 : arguments.items[0];
    return PUSH(arguments, NULL);
}

static llscope_error *run_program(struct child *child) {
    SCOPED_FREE LLVMOrcThreadSafeModuleRef *modules =
        (LLVMOrcThreadSafeModuleRef *)calloc(child->files.count, sizeof *modules);
    if (!modules)
        return error_no_memory();
    TRY(child_compile(child, modules));
    TRY(loader_load(child, modules, &program));
    TRY(make_arguments(child));
    if (!child->options->quiet)
        terminal_print("");
    // A look-up that succeeds frees the last one's error, while that is still libc's to free.
    (void)!dlsym(RTLD_DEFAULT, "free");
    TRY(llscope_watch_process(child->session));
    FOR_EACH (replacement, program.replacements)
        TRY(llscope_interpose(replacement->symbol, replacement->address));
    if ((replaces_allocator() && on_exit(exit_before_llvm, NULL) != 0) ||
        atexit(run_destructors) != 0)
        return error_no_memory();
    child_start_program(child);
    int count = (int)arguments.count - 1;
    FOR_EACH (constructor, program.constructors)
        constructor->function(count, arguments.items, environ);
    int status = 0;
    TRY(llscope_call_main(child->session, program.main, count, arguments.items, &status));
    exit(status);
}

static llscope_error *record(struct child *child, struct options *options, bool *failed) {
    FOR_EACH (input, options->inputs)
        if (!is_library(*input))
            TRY(PUSH(child->files, *input));
    if (!child->files.count)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "give the files to run, as in `llscope run prog.c`");
    TRY(runtimes_check(options));
    TRY(llscope_profile_check_path(results_path(options)));
    options->session.profile_path = results_path(options);
    uint32_t always = LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_PASSES | LLSCOPE_COLLECT_BACKTRACES;
    TRY(session_from_options(options, options->collect | always, &child->session));
    TRY(child_supervise(child, run_program, failed));
    return *failed ? NULL : results_write(child->session, options);
}

int command_run(struct options *options) {
    struct child child = {.options = options};
    bool failed = false;
    llscope_error *error = record(&child, options, &failed);
    return results_finish(&child, error, failed);
}
