#include "format/rustc_version.h"

#include "base/text.h"

#include <stdio.h>

llscope_error *rustc_check_version(void) {
    static const char label[] = "LLVM version: ";
    char output[1024] = "";
    // NOLINTNEXTLINE(bugprone-command-processor): the command is fixed
    FILE *rustc = popen("\"${RUSTC:-rustc}\" -vV </dev/null 2>&1", "re");
    if (!rustc)
        return error_from_errno("cannot run rustc");
    (void)!fread(output, 1, sizeof output - 1, rustc);
    pclose(rustc);
    const char *version = strstr(output, label);
    int first_line = (int)strcspn(output, "\n");
    if (!version)
        return error_new(LLSCOPE_ERROR_SYSTEM, "Rust needs rustc, which did not run: %.*s",
                         first_line, output);
    unsigned long major = strtoul(version + strlen(label), NULL, 10);
    if (major <= strtoul(LLSCOPE_LLVM_VERSION, NULL, 10))
        return NULL;
    return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                     "%.*s uses LLVM %lu, which is newer than llscope's LLVM " LLSCOPE_LLVM_VERSION
                     "; use an older toolchain, or an llscope built for LLVM %lu",
                     first_line, output, major, major);
}
