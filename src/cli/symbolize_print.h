// Answers, byte for byte as llvm-symbolizer or addr2line gives them.
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "cli/symbolize_options.h"
#include "llscope/symbolize.h"

enum request_kind { REQUEST_CODE, REQUEST_DATA, REQUEST_FRAME };

struct printer {
    const struct symbolize_options *options;
    struct text out;
    struct map demangled; // from a name's address, so the binaries must outlive the printer
};

// Appends to `out`. Without a binary, or after an error, the answer says that nothing is known.
llscope_error *printer_answer(struct printer *printer, enum request_kind kind,
                              llscope_binary *binary, uint64_t address);
// LLVM's answer to a line that is no request.
void printer_answer_nonsense(struct printer *printer);
void printer_free(struct printer *printer);
