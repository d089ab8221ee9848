#include "cli/commands.h"

#include "base/spelling.h"
#include "cli/child.h"
#include "cli/options/link_question.h"
#include "cli/terminal.h"

#include <ctype.h>

enum { VIEW_OF_FILES = OPTIONS_VIEW | OPTIONS_COMPILE };

#define INPUTS                                                                                     \
    "INPUT is a profile (default: " DEFAULT_PROFILE "), FILEs to compile without running,\n"       \
    "or objects, archives and programs from `llscope cc`.\n"

#define BUILDS                                                                                     \
    "What it builds runs as usual, and records under `llscope record`. The views read it "         \
    "without\n"                                                                                    \
    "running it. LLSCOPE_COLLECT is the default for --collect.\n"

#define NAMES "F is a function's name, with or without its parameters, or its symbol or id.\n"

static const struct command {
    const char *name, *operands, *summary, *details, *examples;
    unsigned groups;
    int (*run)(struct options *options);
} commands[] = {
    {"run", "FILE... [-- ARG...]", "compile and run a program, and record all five answers",
     "FILE is C, C++, Rust, .ll or .bc. The profile goes to " DEFAULT_PROFILE
     " and a summary to standard\n"
     "error. The exit status is the program's, or 125 when llscope could not run it.\n",
     "  llscope run prog.c util.c -- input.txt\n"
     "  llscope run -O0 --collect=calls main.cpp\n",
     OPTIONS_RUN | OPTIONS_COMPILE | OPTIONS_ENTRY | OPTIONS_CACHE, command_run},
    {"cc", "CLANG-ARG...", "stand in for clang in a real build",
     BUILDS "llscope-cc is the same in one word.\n",
     "  make CC=\"llscope cc --collect=calls,memory\"\n  CC=llscope-cc CXX=llscope-c++ cmake -B "
     "build\n",
     OPTIONS_BUILD},
    {"c++", "CLANG-ARG...", "the same for clang++", BUILDS "llscope-c++ is the same in one word.\n",
     "  make CXX=\"llscope c++\"\n", OPTIONS_BUILD},
    {"cargo", "CARGO-ARG...", "the same for a Rust crate", BUILDS,
     "  llscope cargo build --release\n", OPTIONS_BUILD},
    {"record", "-- COMMAND...", "run a command, and record every process that it starts",
     "Programs from `llscope cc` give all five answers, and any other its crash, stack peaks and\n"
     "samples. The exit status is the command's, or 125 when llscope could not run it.\n",
     "  llscope record -- make check\n  llscope record --delay 30s --duration 10s -- ./server\n",
     OPTIONS_RECORD | OPTIONS_ENTRY | OPTIONS_CACHE, command_record},
    {"stack", "[INPUT...]", "frame sizes and worst-case stack depth",
     INPUTS "Any ELF file works, whoever compiled it. Sort keys: worst, frame, llvm, name.\n",
     "  llscope stack --frames --filter parse parser.c\n"
     "  llscope stack --firmware image.elf\n"
     "  llscope stack --target=thumbv7em-none-eabi --assume board.txt --max-depth 2K *.c\n",
     VIEW_OF_FILES | OPTIONS_ENTRY | OPTIONS_STACK, command_stack},
    {"calls", "[INPUT...]", "who called whom, and the targets of indirect calls",
     INPUTS NAMES
     "Sort keys: calls, instructions, total_instructions, total_misses, name; and with\n"
     "--contexts, misses, allocations and allocated_bytes in place of name.\n",
     "  llscope calls --top 30\n"
     "  llscope calls --callers malloc\n"
     "  llscope calls --contexts --from parse --sort misses\n"
     "  llscope calls --entry handle_request server.c\n",
     VIEW_OF_FILES | OPTIONS_ENTRY | OPTIONS_CALLS | OPTIONS_CACHE | OPTIONS_LENGTH, command_calls},
    {"memory", "[INPUT...]", "cache misses by line, type and object, and what to change",
     INPUTS "Sort keys: misses, accesses, bytes, cold.\n", "  llscope memory --cache 1M\n",
     VIEW_OF_FILES | OPTIONS_CACHE | OPTIONS_MEMORY | OPTIONS_LENGTH, command_memory},
    {"layout", "TYPE [INPUT...]", "one struct's fields, holes and cache lines, with their counts",
     "TYPE is a name that `llscope memory --all` shows, with or without its namespaces.\n" INPUTS,
     "  llscope layout node\n  llscope layout Parser::Token --cache 1M\n",
     VIEW_OF_FILES | OPTIONS_CACHE, command_layout},
    {"show", "F [INPUT...]", "one function's IR and source, with every answer about it",
     NAMES INPUTS "Sort key: count.\n",
     "  llscope show main\n  llscope show Parser::next --cache 1M\n",
     VIEW_OF_FILES | OPTIONS_CACHE | OPTIONS_LENGTH, command_show},
    {"report", "[PROFILE]", "one HTML page with all five answers",
     "The page needs no network and no other file. It has every function, and the top 200 rows\n"
     "of each list.\n",
     "  llscope report -o prog.html\n  llscope report --no-source --cache 1M old.db -o old.html\n"
     "  llscope report --firmware --assume board.txt image.db\n",
     OPTIONS_REPORT | OPTIONS_CACHE, command_report},
    {"trace", "[PROFILE]", "the recorded calls and accesses, in order",
     "It needs a profile from `llscope run --trace=LIST`. Text folds repeated calls; JSON has\n"
     "one event a line. --top N stops after N lines.\n" NAMES,
     "  llscope trace --from parse --depth 3 --bodies\n"
     "  llscope trace --object table.c:40 --json\n",
     OPTIONS_VIEW | OPTIONS_TRACE, command_trace},
    {"backtrace", "[PROFILE]", "the stack of the crash that ended the run, and sampled stacks",
     "Inlined functions, and those that left by a tail call, have frames of their own.\n",
     "  llscope backtrace crash.db\n  llscope backtrace --folded | flamegraph.pl > flames.svg\n",
     OPTIONS_VIEW | OPTIONS_BACKTRACE, command_backtrace},
    {"symbolize", .summary = "addresses in a binary to their lines and inlined frames"},
    {"passes", "[INPUT...]", "compile time by pass and by function",
     INPUTS "Sort keys: self, total, runs, unchanged, instructions, spread, name.\n",
     "  llscope passes -O3 big.cpp\n"
     "  llscope passes --by file --repeat 5 --max-time 2s *.c\n"
     "  llscope passes --frontend *.cpp\n"
     "  llscope passes --changes parse --reproduce LICMPass:2 parser.c\n"
     "  llscope passes --load-pass-plugin=./mine.so --passes=mine a.ll\n",
     VIEW_OF_FILES | OPTIONS_PASSES, command_passes},
    {"remarks", "[INPUT...]", "what the optimiser did and missed, hottest first, with its reasons",
     INPUTS
     "A profile or a build needs --remarks, and a run with blocks ranks them.\n"
     "--filter also matches a remark's pass, name and message. Sort keys: executed, place.\n",
     "  llscope run --remarks prog.c && llscope remarks\n"
     "  llscope remarks --filter loop-vectorize -O3 kernel.c\n",
     VIEW_OF_FILES | OPTIONS_REMARKS, command_remarks},
    {"export", "--format=FORMAT [PROFILE]", "the profile in another tool's format",
     "Metrics: cpu, instructions, calls, misses, reads, writes, allocations, allocated, compile.\n"
     "What is estimated or left out is said on standard error.\n",
     "  llscope export --format=pprof -o lua.pb.gz && go tool pprof -top lua.pb.gz\n"
     "  llscope export --format=dot --metric=misses | dot -Tsvg > calls.svg\n"
     "  llscope export --format=sample-profile -o prog.prof\n",
     OPTIONS_EXPORT | OPTIONS_CACHE, command_export},
    {"diff", "OLD NEW", "what changed between two profiles",
     "--fail-on holds each function to frame, depth or known-depth, and the total to calls,\n"
     "instructions, accesses, misses, allocated, cpu or compile. A LIMIT is an amount or a\n"
     "percentage.\n"
     "Sort keys: change, growth, percent, name.\n",
     "  llscope diff llscope.db.old llscope.db\n"
     "  llscope diff main.db branch.db --fail-on frame=64,misses=5%,compile=200ms\n",
     OPTIONS_VIEW | OPTIONS_CACHE | OPTIONS_DIFF, command_diff},
    {"merge", "PROFILE...", "the sum of several runs of one build",
     "Counts are added, peaks take the maximum, and threads and processes stay apart.\n",
     "  llscope merge runs/*.db -o all.db\n", OPTIONS_MERGE, command_merge},
};

static void print_usage(FILE *stream) {
    fputs("llscope shows what LLVM did to your code, and what that code then did.\n\n"
          "Usage: llscope COMMAND [OPTION...]\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < LENGTH(commands); i++)
        fprintf(stream, "  %-10s %s\n", commands[i].name, commands[i].summary);
    fputs("\nExample:\n  llscope run prog.c -- input.txt\n  llscope memory\n\n"
          "`llscope COMMAND --help` has the options, and `llscope --version` the LLVM in use.\n",
          stream);
}

static int print_help(const struct command *command) {
    printf("Usage: llscope %s [OPTION...] %s\n\n%c%s.\n%s\nOptions:\n", command->name,
           command->operands, toupper(command->summary[0]), command->summary + 1, command->details);
    options_print_help(command->groups);
    printf("\nExample:\n%s", command->examples);
    return 0;
}

static llscope_error *find_command(const char *name, const struct command **found) {
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < LENGTH(commands); i++) {
        size_t distance =
            equal(name, commands[i].name) ? 0 : spelling_distance(name, commands[i].name);
        if (distance < best) {
            best = distance;
            *found = &commands[i];
        }
    }
    if (best != SIZE_MAX && equal(name, (*found)->name))
        return NULL;
    if (llscope_can_compile(name))
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "a command comes first; did you mean `llscope run %s`?", name);
    if (best != SIZE_MAX)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "unknown command '%s'; did you mean '%s'?", name,
                         (*found)->name);
    return error_new(LLSCOPE_ERROR_ARGUMENT, "unknown command '%s'; `llscope --help` lists them",
                     name);
}

int main(int argc, char **argv) {
    terminal_reserve_streams();
    if (argc && is_symbolizer_name(argv[0]))
        return command_symbolize(argv[0], argv + 1);
    if (argc == 3 && equal(argv[1], LINK_QUESTION))
        return command_check_link(argv[2]);
    bool wants_help = argc > 1 && is_one_of(argv[1], "--help -h help");
    if (argc < 2 + wants_help) {
        print_usage(wants_help ? stdout : stderr);
        return wants_help ? 0 : STATUS_BAD_INPUT;
    }
    if (is_one_of(argv[1], "--version -V version")) {
        printf("llscope %s, LLVM %s\n", llscope_version(), llscope_llvm_version());
        return 0;
    }
    const struct command *command = commands;
    llscope_error *error = find_command(argv[1 + wants_help], &command);
    if (error)
        return terminal_fail(error, STATUS_BAD_INPUT);
    if (equal(command->name, "symbolize"))
        return command_symbolize(argv[0], wants_help ? (char *[]){"--help", NULL} : argv + 2);
    if (wants_help || !command->run)
        return print_help(command);
    survive_file_size_limit();
    SCOPED(options_free) struct options options;
    error = options_parse(&options, command->groups, argv + 2);
    if (error)
        return terminal_fail(error, command->groups & OPTIONS_PROGRAM ? STATUS_CANNOT_RUN
                                                                      : STATUS_BAD_INPUT);
    return options.help ? print_help(command) : command->run(&options);
}
