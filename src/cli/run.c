// Builds an executable in a temporary folder, and records it.
#include "cli/commands.h"

#include "base/file.h"
#include "cli/link_arguments.h"
#include "cli/results.h"
#include "cli/scratch.h"
#include "cli/terminal.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct run {
    struct child child; // first, so that its callbacks find the rest
    struct scratch folder;
    char *name; // the first file without its extension
    char *executable;
    ARRAY(char *) objects;
};

static void run_free(struct run *run) {
    scratch_destroy(&run->folder);
    free(run->name);
    free(run->executable);
    FOR_EACH (object, run->objects)
        free(*object);
    array_free(&run->objects);
}

static llscope_error *compile_one(struct child *child, uint32_t file) {
    llscope_compile_options options = child_compile_options(child);
    return llscope_compile_object(child->session, &options, child->files.items[file],
                                  ((struct run *)child)->objects.items[file]);
}

static llscope_error *build(struct child *child) {
    struct run *run = (struct run *)child;
    // Whatever a compiler that is killed leaves behind then goes with the folder.
    if (setenv("TMPDIR", run->folder.path, true) != 0)
        return error_no_memory();
    SCOPED(link_arguments_free) struct link_arguments arguments = {0};
    TRY(link_arguments_list(&arguments, child->options));
    TRY(child_compile_each(child, compile_one));
    child->status->phase = CHILD_LINKING;
    llscope_compile_options options = child_compile_options(child);
    options.clang_arguments = arguments.words.items;
    options.clang_argument_count = arguments.words.count;
    return llscope_link_program(child->session, &options, child->files.items,
                                (const char *const *)run->objects.items, run->objects.count,
                                run->executable);
}

static llscope_error *start_program(struct child *child) {
    struct run *run = (struct run *)child;
    SCOPED_ARRAY ARRAY(char *) arguments = { 0 };
    TRY(PUSH(arguments, run->name));
    for (char **argument = child->options->program_arguments; argument && *argument; argument++)
        TRY(PUSH(arguments, *argument));
    TRY(PUSH(arguments, NULL));
    if (!child->options->quiet)
        terminal_print("");
    TRY(llscope_session_prepare_exec(child->session));
    child_start_program(child);
    execv(run->executable, arguments.items);
    return error_from_errno("cannot run %s%s", run->executable,
                            errno == EACCES ? " (TMPDIR says where it is built)" : "");
}

static bool forbids_programs(const char *folder) {
    struct statvfs system;
    return statvfs(folder, &system) == 0 && (system.f_flag & ST_NOEXEC);
}

// perf reads the executable after the run, so for perf it stays, beside perf's other files.
static llscope_error *make_folder(struct run *run) {
    if (!(run->child.options->session.expose & LLSCOPE_EXPOSE_PERF))
        return scratch_create(
            &run->folder, forbids_programs(temporary_folder()) ? "." : temporary_folder(), false);
    const char *for_perf = getenv("JITDUMPDIR");
    return scratch_create(&run->folder, for_perf ? for_perf : ".", true);
}

static llscope_error *choose_names(struct run *run) {
    const char *file = run->child.files.items[0];
    const char *slash = strrchr(file, '/');
    const char *last = slash ? slash + 1 : file;
    const char *dot = strrchr(last, '.');
    run->name = strndup(file, dot ? (size_t)(dot - file) : strlen(file));
    // Names that start with a dot are kept for the objects.
    const char *short_name =
        run->name && *last && *last != '.' ? run->name + (last - file) : "main";
    if (!run->name || asprintf(&run->executable, "%s/%.200s", run->folder.path, short_name) < 0)
        return run->executable = NULL, error_no_memory();
    TRY(EXTEND(run->objects, run->child.files.count));
    for (uint32_t i = 0; i < run->objects.count; i++)
        if (asprintf(&run->objects.items[i], "%s/.%u.o", run->folder.path, i) < 0)
            return run->objects.items[i] = NULL, error_no_memory();
    return NULL;
}

static llscope_error *build_and_record(struct run *run, struct options *options, bool *failed) {
    struct child *child = &run->child;
    FOR_EACH (input, options->inputs)
        if (!is_prebuilt(*input))
            TRY(PUSH(child->files, *input));
    if (!child->files.count)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "give the files to run, as in `llscope run prog.c`");
    TRY(llscope_profile_check_path(results_path(options)));
    options->session.profile_path = results_path(options);
    options->session.records_builds = LLSCOPE_BUILDS_CHOSEN_PROBES;
    TRY(session_from_options(options, options->collect | COLLECT_ALWAYS, &child->session));
    TRY(make_folder(run));
    TRY(choose_names(run));
    child->only_builds = true;
    llscope_error *error = child_supervise(child, build, failed);
    child->only_builds = false;
    FOR_EACH (object, run->objects)
        unlink(*object);
    if (error || *failed)
        return error;
    TRY(llscope_session_expect_program(child->session, run->executable));
    TRY(child_supervise(child, start_program, failed));
    return *failed ? NULL : results_write(child->session, options);
}

int command_run(struct options *options) {
    SCOPED(run_free) struct run run = {{.options = options}};
    bool failed = false;
    llscope_error *error = build_and_record(&run, options, &failed);
    return results_finish(&run.child, error, failed);
}
