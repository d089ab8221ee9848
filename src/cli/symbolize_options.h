// The flags of llvm-symbolizer and addr2line, which are spelled unlike llscope's own.
#pragma once

#include "base/array.h"

enum path_style { PATH_ABSOLUTE, PATH_RELATIVE, PATH_BASE };
enum function_style { FUNCTION_NONE, FUNCTION_SHORT, FUNCTION_LINKAGE };

// Strings are borrowed from the arguments.
struct symbolize_options {
    const char *binary, *dwp;
    ARRAY(const char *) addresses, debug_folders; // the folders end in NULL
    uint64_t adjustment;
    enum path_style paths;
    enum function_style functions;
    bool gnu, json, inlines, demangle, print_address, pretty, verbose, help, version;
};

// `gnu` is the style where no flag names one.
llscope_error *symbolize_options_parse(struct symbolize_options *options, char **arguments,
                                       bool gnu);
void symbolize_options_free(struct symbolize_options *options);
void symbolize_options_print_help(void);
// In C's notation, or always in hexadecimal. False unless all of the text is a number that fits.
bool symbolize_parse_number(const char *text, size_t length, bool hexadecimal, uint64_t *number);
