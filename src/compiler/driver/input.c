#include "compiler/driver/input.h"

#include "base/file.h"
#include "compiler/driver/ir_file.h"
#include "compiler/driver/rustc.h"

#include <sys/stat.h>
#include <unistd.h>

llscope_error *input_read_options(const llscope_compile_options *given,
                                  llscope_compile_options *options) {
    TRY(options_read(given, options, sizeof *options));
    REQUIRE(options->clang_arguments || !options->clang_argument_count);
    REQUIRE(!options->reserved);
    if (options->level && !is_one_of(options->level, "0 1 2 3 s z"))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "the level must be 0, 1, 2, 3, s or z, not '%s'",
                         options->level);
    return NULL;
}

llscope_error *input_check(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return error_from_errno("%s: cannot open", path);
    if (S_ISDIR(status.st_mode))
        return error_new(LLSCOPE_ERROR_INPUT, "%s: it is a folder", path);
    if (language_of(path) == LANGUAGE_NONE)
        return error_new(LLSCOPE_ERROR_INPUT,
                         "%s: expected a .c, .cc, .cpp, .cxx, .rs, .ll or .bc file", path);
    return NULL;
}

bool input_needs_clang(const char *path) {
    return language_of(path) == LANGUAGE_C || language_of(path) == LANGUAGE_CXX;
}

llscope_error *input_read_ir(const char *path, const llscope_compile_options *options,
                             uint32_t collect, struct clang_job *job, struct text *ir) {
    SCOPED_TEXT struct text messages = {0};
    if (language_of(path) == LANGUAGE_IR)
        TRY(error_about(path, file_read(path, ir)));
    else if (language_of(path) == LANGUAGE_RUST)
        TRY(error_about(
            path, rustc_compile(path, options, collect & LLSCOPE_COLLECT_MEMORY, ir, &messages)));
    else
        TRY(error_about(path, clang_finish(job, 0, ir, NULL, &messages)));
    if (messages.length && options->warn)
        options->warn(options->user, messages.bytes);
    return NULL;
}

llscope_error *input_compile_ir(const char *path, LLVMModuleRef module,
                                const llscope_compile_options *options, uint32_t collect,
                                uint32_t details, struct unit *unit) {
    llscope_compile_options chosen = *options;
    if (language_of(path) == LANGUAGE_RUST && !chosen.pipeline) {
        chosen.pipeline = "verify";
        unit->header.flags |= UNIT_OPTIMIZED_ELSEWHERE;
    }
    return ir_compile(module, &chosen, collect, details, unit);
}
