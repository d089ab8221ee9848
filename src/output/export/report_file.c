#include "output/export/output.h"

#include "llscope/profile.h"

llscope_error *llscope_profile_save_report(llscope_profile *profile,
                                           const llscope_view_options *options, const char *path) {
    REQUIRE(profile && path);
    SCOPED(output_discard) struct output output = {0};
    TRY(error_about(path, output_open(&output, path)));
    llscope_error *error =
        llscope_profile_print(profile, LLSCOPE_VIEW_REPORT, options, output.stream);
    if (error)
        return ferror(output.stream) ? error_about(path, error) : error;
    return error_about(path, output_keep(&output));
}
