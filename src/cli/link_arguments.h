// What `run` gives the linker.
#pragma once

#include "cli/command_line.h"

struct link_arguments {
    string_list words;
    ARRAY(char *) owned;
};

// Whether an input is for the linker as it is: an object, an archive or a shared library.
bool is_prebuilt(const char *path);

// The compiler's options, then the prebuilt inputs and the libraries. Each shared library is found
// at run time where the linker found it.
llscope_error *link_arguments_list(struct link_arguments *arguments, const struct options *options);
void link_arguments_free(struct link_arguments *arguments);
