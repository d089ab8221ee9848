// Builds the one program that a session is to record.
#include "session/session.h"

#include "base/file.h"
#include "compiler/driver/input.h"
#include "compiler/driver/link.h"
#include "compiler/driver/object.h"

#include <unistd.h>

llscope_error *llscope_compile_object(const llscope_session *session,
                                      const llscope_compile_options *given, const char *path,
                                      const char *object) {
    REQUIRE(session && path && object && session->view.arena->of_builds);
    llscope_compile_options options;
    TRY(input_read_options(given, &options));
    REQUIRE(!options.changes && !options.reproduce);
    SCOPED_TEXT struct text allocators = {0};
    FOR_EACH (name, session->reader->recording.allocators)
        text_printf(&allocators, "%s\n", *name);
    TRY(text_check(&allocators));
    return object_build(path, &options,
                        &(struct object_request){session->settings.collect,
                                                 session->settings.pass_details,
                                                 text_string(&allocators), object,
                                                 session->settings.collect & COLLECT_WITH_TEXT});
}

static llscope_error *point(const char *link, const char *target) {
    unlink(link);
    return symlink(target, link) == 0 ? NULL : error_from_errno("cannot write %s", link);
}

static llscope_error *point_at_own(const char *link, const char *name) {
    SCOPED_TEXT struct text target = {0};
    TRY(private_file(name, &target));
    return point(link, target.bytes);
}

llscope_error *llscope_link_program(const llscope_session *session,
                                    const llscope_compile_options *given, const char *const *paths,
                                    const char *const *objects, size_t count,
                                    const char *executable) {
    REQUIRE(session && paths && objects && count && executable && *executable == '/');
    REQUIRE(session->view.arena->of_builds);
    llscope_compile_options options;
    TRY(input_read_options(given, &options));
    SCOPED_TEXT struct text link = {0};
    text_printf(&link, "%s.llscope", executable);
    TRY(text_check(&link));
    TRY(point_at_own(link.bytes, LLSCOPE_PLACEHOLDER_FILE));
    TRY(link_program(&options,
                     &(struct link_request){objects, paths, count, link.bytes, executable}));
    TRY(point_at_own(link.bytes, LLSCOPE_RUNTIME_FILE));
    text_add(&link, ARENA_SUFFIX);
    TRY(text_check(&link));
    return point(link.bytes, session_locate_arena(session).text);
}

llscope_error *llscope_session_expect_program(llscope_session *session, const char *executable) {
    REQUIRE(session && executable && session->view.arena->of_builds && !session->reader_running);
    return reader_expect_program(session->reader, executable);
}
