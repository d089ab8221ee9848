#include "cli/options/option_table.h"

#include "base/spelling.h"
#include "base/text.h"
#include "cli/options/values.h"

#include <stdio.h>

const struct option option_table[OPTION_COUNT] = {
    [COLLECT] = {"--collect", "LIST", OPTIONS_RUN,
                 "any of calls, blocks, memory, contexts (the default), samples; or none"},
    [TRACE] = {"--trace", "LIST", OPTIONS_PROGRAM | OPTIONS_BUILD,
               "calls, memory or both: keep the events in order"},
    [TRACE_LIMIT] = {"--trace-limit", "SIZE", OPTIONS_PROGRAM,
                     "stop tracing at this much disk (default: 256M)"},
    [LINE_BYTES] = {"--line-bytes", "N", OPTIONS_PROGRAM,
                    "the cache line for reuse distance (default: 64)"},
    [SAMPLE_LINES] = {"--sample-lines", "N", OPTIONS_PROGRAM,
                      "analyse one cache line in N, and estimate the rest"},
    [SIMULATE] = {"--simulate", "LEVELS", OPTIONS_PROGRAM,
                  "also simulate these caches: SIZE:WAYS,... or host"},
    [ALLOCATOR] = {"--allocator", "NAME", OPTIONS_PROGRAM | OPTIONS_BUILD,
                   "NAME wraps an allocator: group objects by its callers"},
    [KEEP_WRAPPERS] = {"--keep-wrappers", NULL, OPTIONS_PROGRAM,
                       "do not see through the wrappers that llscope finds itself"},
    [EXACT_FRAMES] = {"--exact-frames", NULL, OPTIONS_COMPILE | OPTIONS_BUILD,
                      "no sibling calls or merged call sites, so traces lack nothing"},
    [SAMPLE_RATE] = {"--sample-rate", "HZ", OPTIONS_PROGRAM,
                     "stack samples a second of CPU time (default: 1000)"},
    [EXPOSE] = {"--expose", "LIST", OPTIONS_PROGRAM,
                "gdb, perf or both: keep what they need of the program"},
    [DELAY] = {"--delay", "TIME", OPTIONS_RECORD, "start recording after this long, as in 30s"},
    [DURATION] = {"--duration", "TIME", OPTIONS_RECORD,
                  "then write the profile, and let the command go on"},
    [PAUSED] = {"--paused", NULL, OPTIONS_RECORD,
                "record nothing until a program calls LLSCOPE_START"},
    [NO_JIT] = {"--no-jit", NULL, OPTIONS_RECORD, "leave the programs' JITs alone"},
    [BUILT_COLLECT] = {"--collect", "LIST", OPTIONS_BUILD,
                       "any of calls (the default), blocks, memory, contexts; or none"},
    [RECORDED_COLLECT] = {"--collect", "LIST", OPTIONS_RECORD,
                          "calls, blocks, memory, contexts, samples or none (default: all that is "
                          "built in, and calls in a JIT)"},
    [ONLY] = {"--only", "REGEX", OPTIONS_BUILD, "only functions whose names or files match record"},
    [SKIP] = {"--skip", "REGEX", OPTIONS_BUILD, "functions whose names or files match do not"},
    [QUIET] = {"-q", NULL, OPTIONS_PROGRAM, "print no summary, progress or warnings"},
    [JSON] = {"--json", NULL, OPTIONS_VIEW, "print all rows as JSON"},
    [TOP] = {"--top", "N", OPTIONS_VIEW | OPTIONS_REPORT, "show N rows of each table"},
    [FILTER] = {"--filter", "REGEX", OPTIONS_VIEW, "only rows whose names or files match"},
    [SORT] = {"--sort", "KEY", OPTIONS_VIEW, "order the rows by KEY"},
    [ALL] = {"--all", NULL, OPTIONS_LENGTH, "print everything (default in a pipe or a file)"},
    [BRIEF] = {"--brief", NULL, OPTIONS_LENGTH, "print the main answer (default on a terminal)"},
    [CACHE] = {"--cache", "SIZE", OPTIONS_CACHE,
               "rank by misses in this cache (default: the L1's size)"},
    [OPTIMAL] = {"--optimal", NULL, OPTIONS_MEMORY,
                 "the fewest misses of any policy; needs --trace=memory"},
    [FORMAT] = {"--format", "FORMAT", OPTIONS_EXPORT,
                "pprof, callgrind, chrome, folded, dot, csv or sample-profile"},
    [METRIC] = {"--metric", "METRIC", OPTIONS_EXPORT, "weigh by this alone"},
    [TABLE] = {"--table", "TABLE", OPTIONS_EXPORT,
               "csv: functions (the default), edges, sites, objects, types, fields or passes; "
               "folded: fields"},
    [EXPORT_TOP] = {"--top", "N", OPTIONS_EXPORT,
                    "the most rows in csv, nodes in dot or calls in chrome"},
    [EXPORT_FILTER] = {"--filter", "REGEX", OPTIONS_EXPORT,
                       "csv and dot: only matching names or files"},
    [EXPORT_FILE] = {"-o", "FILE", OPTIONS_EXPORT, "write here (default: standard output)"},
    [FAIL_ON] = {"--fail-on", "LIST", OPTIONS_DIFF, "exit with 1 on more growth than METRIC=LIMIT"},
    [MERGED_FILE] = {"-o", "PATH", OPTIONS_MERGE,
                     "write the sum here (default: " DEFAULT_PROFILE ")"},
    [CALLERS] = {"--callers", "F", OPTIONS_CALLS, "only the calls of the function F"},
    [CALLEES] = {"--callees", "F", OPTIONS_CALLS, "only the calls that F makes"},
    [TREE] = {"--tree", NULL, OPTIONS_CALLS, "the whole call tree"},
    [CONTEXTS] = {"--contexts", NULL, OPTIONS_CALLS, "the cost of each path of call sites"},
    [TARGET_LISTS] = {"--target-lists", NULL, OPTIONS_CALLS,
                      "in JSON, give each list of possible targets only once"},
    [FROM] = {"--from", "F", OPTIONS_CALLS | OPTIONS_TRACE, "only the tree inside calls of F"},
    [DEPTH] = {"--depth", "N", OPTIONS_CALLS | OPTIONS_TRACE, "only N levels of the tree"},
    [THREAD] = {"--thread", "N", OPTIONS_TRACE, "only this thread; the first is 0"},
    [BODIES] = {"--bodies", NULL, OPTIONS_TRACE,
                "print each function's IR when it is first entered"},
    [FUNCTION] = {"--function", "F", OPTIONS_TRACE, "only F's calls, and its own memory events"},
    [OBJECT] = {"--object", "NAME", OPTIONS_TRACE,
                "only this object's events; FILE:LINE for the heap"},
    [RANGE] = {"--range", "A-B", OPTIONS_TRACE,
               "only events with a byte from address A to before B"},
    [FOLDED] = {"--folded", NULL, OPTIONS_BACKTRACE, "print the sampled stacks for a flame graph"},
    [PAGE] = {"-o", "FILE", OPTIONS_REPORT, "write the page here (default: llscope.html)"},
    [NO_SOURCE] = {"--no-source", NULL, OPTIONS_PROGRAM | OPTIONS_COMPILE | OPTIONS_REPORT,
                   "leave the source text out of what is written"},
    [SYSTEM_SOURCE] = {"--system-source", NULL, OPTIONS_PROGRAM | OPTIONS_COMPILE,
                       "also keep the text of system headers"},
    [FRAMES] = {"--frames", NULL, OPTIONS_STACK, "show what each frame holds"},
    [STACK_USAGE] = {"--su", NULL, OPTIONS_STACK, "print as GCC's .su files"},
    [MAX_FRAME] = {"--max-frame", "SIZE", OPTIONS_STACK,
                   "exit with 1 unless every frame is proven to fit"},
    [MAX_DEPTH] = {"--max-depth", "SIZE", OPTIONS_STACK,
                   "exit with 1 unless every depth is proven to fit"},
    [ASSUME] = {"--assume", "FILE", OPTIONS_STACK | OPTIONS_REPORT,
                "read assumptions, tasks and interrupts"},
    [ASSUME_EXTERNAL] = {"--assume-external", "[NAME=]SIZE", OPTIONS_STACK,
                         "the stack that an external function uses, or any"},
    [ASSUME_RECURSION] = {"--assume-recursion", "NAME=N", OPTIONS_STACK,
                          "at most N calls of NAME are nested"},
    [ASSUME_TARGETS] = {"--assume-targets", "SITE=A,B", OPTIONS_STACK,
                        "the targets of an indirect call"},
    [ASSUME_OBSERVED] = {"--assume-observed", "PROFILE", OPTIONS_STACK,
                         "indirect calls reach only the targets seen there"},
    [FIRMWARE] = {"--firmware", NULL, OPTIONS_STACK | OPTIONS_REPORT,
                  "find an image's entry, handlers and tasks, and check their stacks"},
    [SUGGEST] = {"--suggest-assumptions", NULL, OPTIONS_STACK,
                 "print an assumptions file with a line for each gap"},
    [BY] = {"--by", "TABLE", OPTIONS_PASSES,
            "only one table: pass, function, pair, file, header or template"},
    [MAX_TIME] = {"--max-time", "TIME", OPTIONS_PASSES,
                  "exit with 1 unless the whole compile fits, as in 500ms or 2s"},
    [REPEAT] = {"--repeat", "N", OPTIONS_PASSES, "compile N times, for the median and the spread"},
    [COUNT_INSTRUCTIONS] = {"--count-instructions", NULL, OPTIONS_PASSES | OPTIONS_RUN,
                            "count the instructions that each pass adds and removes"},
    [TIMELINE] = {"--timeline", NULL, OPTIONS_PASSES | OPTIONS_RUN,
                  "keep every run of a pass in the profile"},
    [FRONTEND] = {"--frontend", NULL, OPTIONS_PASSES | OPTIONS_RUN | OPTIONS_BUILD,
                  "also time parsing, headers and templates"},
    [REMARKS] = {"--remarks", NULL, OPTIONS_REMARKS | OPTIONS_RUN | OPTIONS_BUILD,
                 "keep what the optimiser did and missed, with its reasons"},
    [CHANGES] = {"--changes", "F", OPTIONS_PASSES,
                 "the diff of F's IR for each pass that changed it"},
    [REPRODUCE] = {"--reproduce", "PASS[:N]", OPTIONS_PASSES,
                   "write the module before the Nth run of PASS on F, or the slowest"},
    [REPRODUCER] = {"--reproducer", "FILE", OPTIONS_PASSES,
                    "write it here (default: reproducer.ll)"},
    [PLUGIN] = {"--load-pass-plugin", "SO", OPTIONS_COMPILE, "load passes of your own"},
    [ENTRY] = {"--entry", "NAME", OPTIONS_ENTRY, "outside code calls only these (default: main)"},
    [OUTPUT] = {"-o", "PATH", OPTIONS_COMPILE | OPTIONS_RECORD, "write the profile here"},
    [PASSES] = {"--passes", "PIPELINE", OPTIONS_COMPILE, "run this pipeline, written as for opt"},
    [TARGET] = {"--target", "TRIPLE", OPTIONS_COMPILE, "compile for this target"},
    [HELP] = {"--help", NULL, ~0U, "show this text"},
};

void options_print_help(unsigned groups) {
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        char form[64];
        snprintf(form, sizeof form, "%s %s", option_table[i].name,
                 option_table[i].value ? option_table[i].value : "");
        if (option_table[i].groups & groups)
            printf("  %-*s %s\n", groups & OPTIONS_STACK ? 29 : 21, form, option_table[i].help);
    }
    if (groups & OPTIONS_COMPILE)
        puts("\nFILEs also take -O0 to -O3, -Os, -Oz and clang's usual options: -I -D -U -std=\n"
             "-include -isystem --sysroot -l -L -f... -m... -g... -W... -w -pthread.");
}

llscope_error *unknown_option(const char *argument, unsigned groups) {
    SCOPED_FREE char *name = strndup(argument, strcspn(argument, "="));
    const struct option *nearest = NULL;
    size_t best = SIZE_MAX;
    for (size_t i = 0; name && i < OPTION_COUNT; i++) {
        if (equal(name, option_table[i].name))
            return USAGE("this command does not take %s", name);
        size_t distance = spelling_distance(name, option_table[i].name);
        if ((option_table[i].groups & groups) && option_table[i].name[1] == '-' &&
            distance < best) {
            best = distance;
            nearest = &option_table[i];
        }
    }
    return nearest ? USAGE("unknown option '%s'; did you mean %s?", argument, nearest->name)
                   : USAGE("unknown option '%s'; --help lists them", argument);
}
