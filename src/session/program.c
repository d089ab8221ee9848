// Builds the one program that a session is to record.
#include "session/session.h"

#include "base/file.h"
#include "binary/symbolize/sections.h"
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
    SCOPED_TEXT struct text allocators = {0};
    FOR_EACH (name, session->reader->recording.allocators)
        text_printf(&allocators, "%s\n", *name);
    TRY(text_check(&allocators));
    return object_build(path, &options,
                        &(struct object_request){session->collect, session->pass_details,
                                                 text_string(&allocators), object,
                                                 session_keeps_text(session)});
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

static llscope_error *adopt_units(struct reader *reader, bridge_object *object) {
    SCOPED_ARRAY section_list sections = {0};
    TRY(sections_read(object, &sections));
    const struct bridge_section_header *section = sections_named(&sections, PARCEL_SECTION);
    if (!section)
        return error_new(LLSCOPE_ERROR_INPUT, "the linker left out the " PARCEL_SECTION " section");
    struct parcel parcel;
    for (struct slice rest = section->bytes; rest.length;) {
        TRY(parcel_take(&rest, &parcel));
        struct unit *unit = NULL;
        if (!parcel.kept_function)
            TRY(reader_adopt_unit(reader, parcel, &unit));
    }
    return NULL;
}

llscope_error *llscope_session_expect_program(llscope_session *session, const char *executable) {
    REQUIRE(session && executable && session->view.arena->of_builds && !session->reader_running);
    bridge_object *object = object_open(executable);
    if (!object)
        return error_new(LLSCOPE_ERROR_INPUT, "%s: it is not a program", executable);
    session->reader->recording.of_one_program = true;
    llscope_error *error = adopt_units(session->reader, object);
    bridge_object_destroy(object);
    return error;
}
