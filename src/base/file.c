#include "base/file.h"

#include "base/descriptor.h"
#include "base/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

llscope_error *file_read_descriptor(int descriptor, struct text *contents) {
    char buffer[16384];
    for (;;) {
        ssize_t got = read(descriptor, buffer, sizeof buffer);
        if (got == 0)
            return text_check(contents);
        if (got > 0)
            text_append(contents, buffer, (size_t)got);
        else if (errno != EINTR)
            return error_from_errno("cannot read");
    }
}

llscope_error *file_read(const char *path, struct text *contents) {
    SCOPED_DESCRIPTOR int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_from_errno("cannot open");
    return file_read_descriptor(descriptor, contents);
}

bool file_write_all(int descriptor, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t wrote = write(descriptor, (const char *)bytes + done, length - done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

void close_descriptor(const int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
}

bool path_is_rusts_own(const char *path) {
    return starts_with(path, "/rustc/") || starts_with(path, "/rust/deps/") ||
           starts_with(path, "/usr/src/rustc-");
}

// A cross compiler has its headers under a root of its own, or in a folder named for its target.
bool path_is_system(const char *path) {
    static const char *const parts[] = {"/usr/include/", "-linux-gnu/include/", "-conda-linux-gnu/",
                                        "/lib/clang/",   "/usr/lib/gcc/",       "-packages/numba/"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strstr(path, parts[i]))
            return true;
    return starts_with(path, "/usr/lib/") || starts_with(path, "/usr/local/include/") ||
           path_is_rusts_own(path);
}

void path_append_tidy(struct text *text, const char *path) {
    size_t start = text->length;
    bool absolute = path[0] == '/';
    while (*path) {
        size_t length = strcspn(path, "/");
        if (absolute && length == 2 && starts_with(path, "..")) {
            while (text->length > start && text->bytes[--text->length] != '/')
                text->bytes[text->length] = '\0';
        } else if (length > 1 || (length == 1 && path[0] != '.')) {
            if (absolute || text->length > start)
                text_add(text, "/");
            text_append(text, path, length);
        }
        path += length + (path[length] == '/');
    }
}

const char *path_last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void path_append_absolute(struct text *text, const char *path) {
    const char *name = path_last_part(path);
    SCOPED_TEXT struct text whole = {0};
    text_printf(&whole, "%.*s.", (int)(name - path), path);
    SCOPED_FREE char *folder = realpath(text_string(&whole), NULL);
    text->failed |= !folder && errno == ENOMEM;
    text_clear(&whole);
    char here[PATH_MAX];
    if (folder)
        text_printf(&whole, "%s/%s", folder, name);
    else if (*path != '/' && getcwd(here, sizeof here))
        text_printf(&whole, "%s/%s", here, path);
    else
        text_add(&whole, path);
    path_append_tidy(text, text_string(&whole));
    text->failed |= whole.failed;
}

size_t path_shared_end(const char *a, const char *b) {
    size_t shared = 0;
    for (size_t i = strlen(a), j = strlen(b), length = 1; i && j && a[--i] == b[--j]; length++)
        if ((!i || a[i - 1] == '/') && (!j || b[j - 1] == '/'))
            shared = length;
    return shared;
}

bool path_append_moved(struct text *text, const char *path, const char *from, const char *to) {
    size_t shared = path_shared_end(from, to);
    size_t old = strlen(from) - shared;
    bool ends_a_part = !old ? *path != '/' : from[old - 1] == '/';
    if (strncmp(path, from, old) != 0 || !(ends_a_part || (old && path[old] == '/')))
        return false;
    size_t kept = strlen(to) - shared;
    const char *rest = path + old + !ends_a_part;
    text_printf(text, "%.*s%s%s", (int)kept, to, kept && to[kept - 1] != '/' ? "/" : "", rest);
    return true;
}

const char *skip_byte_order_mark(const char *contents) {
    return starts_with(contents, "\xef\xbb\xbf") ? contents + 3 : contents;
}

const char *temporary_folder(void) {
    const char *folder = secure_getenv("TMPDIR");
    return folder && *folder ? folder : access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

llscope_error *file_temporary(int *descriptor) {
    const char *folder = temporary_folder();
    *descriptor = descriptor_set_aside(open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
    if (*descriptor >= 0)
        return NULL;
    SCOPED_TEXT struct text name = {0};
    text_printf(&name, "%s/llscope-XXXXXX", folder);
    TRY(text_check(&name));
    *descriptor = descriptor_set_aside(mkostemp(name.bytes, O_CLOEXEC));
    if (*descriptor < 0)
        return error_from_errno("cannot make a temporary file in %s", folder);
    unlink(name.bytes);
    return NULL;
}

// Lines end as they do for clang.
static void append_as_utf8(struct text *out, const struct text *file) {
    const char *start = skip_byte_order_mark(text_string(file));
    const char *end = text_string(file) + file->length;
    for (const char *at = start; at < end;) {
        struct character character = utf8_first(at);
        if (character.is_valid && *at && *at != '\r') {
            at += character.length;
            continue;
        }
        text_append(out, start, (size_t)(at - start));
        if (!character.is_valid)
            utf8_append(out, REPLACEMENT_CHARACTER);
        else if (!*at || at[1] != '\n')
            text_add(out, *at ? "\n" : " ");
        start = ++at;
    }
    text_append(out, start, (size_t)(end - start));
}

bool file_read_source(const char *path, struct text *text) {
    enum { LARGEST_SOURCE = 64 << 20 };
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE)
        return false;
    SCOPED_TEXT struct text contents = {0};
    llscope_error *unreadable = file_read(path, &contents);
    if (!unreadable)
        append_as_utf8(text, &contents);
    text->failed |= contents.failed;
    llscope_error_destroy(unreadable);
    return !unreadable;
}
