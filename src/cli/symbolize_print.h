// Answers, byte for byte as llvm-symbolizer or addr2line gives them.
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "cli/symbolize_json.h"
#include "cli/symbolize_options.h"
#include "llscope/symbolize.h"

enum request_kind { REQUEST_CODE, REQUEST_DATA, REQUEST_FRAME };

struct request {
    enum request_kind kind;
    const char *path;
    llscope_binary *binary; // may be NULL
    const char *failure;    // why, if the file could not be opened
    const char *symbol;     // without its offset; NULL when an address was given
    // One for an address, none for a line that is no request, and any number for a symbol.
    const uint64_t *addresses;
    size_t count;
};

struct printer {
    const struct symbolize_options *options;
    struct text out;
    struct json_writer json;
    struct map demangled; // from a name's address, so the binaries must outlive the printer
};

// Appends to `out`. Without a binary, or after an error, the answer says that nothing is known.
llscope_error *printer_answer(struct printer *printer, const struct request *request);
void printer_free(struct printer *printer);
