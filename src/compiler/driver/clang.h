// Runs clang on one source file.
#pragma once

#include "base/text.h"
#include "llscope/compile.h"

#include <sys/types.h>

#define PASS_PLUGIN_OPTION "-fpass-plugin="

enum language { LANGUAGE_NONE, LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_RUST, LANGUAGE_IR };

enum language language_of(const char *path);

struct clang_job {
    pid_t pid; // 0 when none is running
    int output, messages, bitcode_size, object;
};

// The output stays in memory. With a pipeline in the options it is unoptimised bitcode, and
// otherwise the plugin's.
llscope_error *clang_start(const char *path, const llscope_compile_options *options,
                           uint32_t collect, uint32_t details, struct clang_job *job);
// Waits for the plugin's bitcode, which comes before code generation. Without any, appends nothing.
llscope_error *clang_read_bitcode(const struct clang_job *job, struct text *bitcode);
// Waits for the end, and reads the output from byte `skip` on. When clang fails, the error has its
// messages. `object` may be NULL.
llscope_error *clang_finish(struct clang_job *job, size_t skip, struct text *output,
                            struct text *object, struct text *messages);
void clang_cancel(struct clang_job *job);

// An object that carries its unit, as those of `llscope cc` do.
struct object_request {
    uint32_t collect, details; // a session's
    const char *allocators;    // one a line
    const char *output;
    bool keeps_text; // of every instruction, and of the sources
};

// Compiles to such an object, without a pipeline. When clang fails, the error has its messages.
llscope_error *clang_build(const char *path, const llscope_compile_options *options,
                           const struct object_request *request, struct text *messages);

// Appends the absolute path of a file in the library's own folder.
llscope_error *private_file(const char *name, struct text *path);
