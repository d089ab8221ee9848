// What the plugin and those who load it agree on.
//
// Unless it is in a build, the plugin writes the optimised module's bitcode to
// PLUGIN_OUTPUT_DESCRIPTOR, and its size in 64 bits to PLUGIN_SIZE_DESCRIPTOR. After code
// generation it appends a serialised unit to the output. Standard output is left to the user's own
// passes.
#pragma once

#include "base/text.h"

// These keep call sites and the linkage names of inlined functions in line tables. The first alone
// would make the inliner act as it does with a profile. A compile with options about profiles of
// its own gets neither.
#define CALL_SITE_OPTIONS                                                                          \
    "-fdebug-info-for-profiling", "-Xclang", "-mllvm", "-Xclang",                                  \
        "-enable-npm-pgo-inline-deferral=false"

// Fields have names only in full debug info. Without the second option, clang leaves a class to the
// file that has its constructor.
#define TYPE_OPTIONS "-g", "-fstandalone-debug"

// The front end's times come from clang's trace, which the plugin reads and ends. A compile that
// has a trace of its own keeps that.
#define FRONTEND_OPTIONS                                                                           \
    "-Xclang", "-ftime-trace=/dev/null", "-Xclang", "-ftime-trace-granularity=0"

static inline bool asks_for_time_trace(const char *option) {
    return equal(option, "-ftime-trace") || starts_with(option, "-ftime-trace=");
}

static inline bool is_about_profiles(const char *option) {
    return starts_with(option, "-f") && strstr(option, "profil") && !starts_with(option, "-fno-") &&
           !strstr(option, "-map=");
}

#define PLUGIN_VARIABLE_PREFIX "LLSCOPE_PLUGIN_"
// The plugin stays out unless this is set. It holds the letters of the collectors that are wanted,
// and any of those below.
#define PLUGIN_VARIABLE "LLSCOPE_PLUGIN_REQUEST"
// In a build: regular expressions, and names on lines of their own.
#define PLUGIN_ONLY_VARIABLE "LLSCOPE_PLUGIN_ONLY"
#define PLUGIN_SKIP_VARIABLE "LLSCOPE_PLUGIN_SKIP"
#define PLUGIN_ALLOCATORS_VARIABLE "LLSCOPE_PLUGIN_ALLOCATORS"
// Outside a build: the members of a tracker_request.
#define PLUGIN_CHANGES_VARIABLE "LLSCOPE_PLUGIN_CHANGES"
#define PLUGIN_RUN_VARIABLE "LLSCOPE_PLUGIN_RUN"
#define PLUGIN_REPRODUCER_VARIABLE "LLSCOPE_PLUGIN_REPRODUCER"

enum {
    PLUGIN_FRONTEND = 'F',
    PLUGIN_USERS_TRACE = 'T', // the time trace is not llscope's to end
    PLUGIN_REMARKS = 'r',
    PLUGIN_BUILD = 'B',
    PLUGIN_INSTRUCTIONS = 'i',
    PLUGIN_TIMELINE = 't',
    PLUGIN_NO_TEXT = 's', // no sources, and IR text for sites alone
    // The debug info is llscope's and not the user's, so writing it is no part of the compile.
    PLUGIN_NO_DWARF = 'n',
    PLUGIN_ONLY_LINES = 'l', // the same for all of it but the lines, in a build
    PLUGIN_SIZE_DESCRIPTOR = 3,
    PLUGIN_OUTPUT_DESCRIPTOR = 4,
};
