#include "cli/llvm_options.h"

#include "bridge/llvm_error.h"
#include "bridge/settings.h"

static bool compiles_here(const struct options *options, const string_list *files) {
    FOR_EACH (file, *files) {
        const char *dot = strrchr(*file, '.');
        if (dot && (strcasecmp(dot, ".ll") == 0 || strcasecmp(dot, ".bc") == 0))
            return true;
    }
    return options->compile.pipeline || options->compile.reproduce;
}

llscope_error *llvm_options_apply(const struct options *options, const string_list *files) {
    if (!compiles_here(options, files))
        return NULL;
    // A plugin's own options exist once it is loaded.
    FOR_EACH (plugin, options->plugins)
        TRY(error_about("cannot load the plugin", error_from_llvm(bridge_load_library(*plugin))));
    if (!options->llvm_options.count)
        return NULL;
    SCOPED_ARRAY string_list arguments = {0};
    TRY(PUSH(arguments, "llscope -mllvm"));
    FOR_EACH (option, options->llvm_options)
        TRY(PUSH(arguments, *option));
    return error_from_llvm(bridge_set_options(arguments.items, arguments.count));
}
