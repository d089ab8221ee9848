#include "output/view/shorten.h"

#include "base/utf8.h"

enum { COMMIT_DIGITS = 40 };

// Where the path that has a slash at `at` goes on after a hashed folder, or NULL.
static const char *past_hashed_folder(const char *at) {
    if (starts_with(at, "/.cargo/registry/src/")) {
        at += strlen("/.cargo/registry/src/");
        at += strcspn(at, "/ ");
    } else if (starts_with(at, "/rustc/") &&
               strspn(at + strlen("/rustc/"), "0123456789abcdef") == COMMIT_DIGITS) {
        at += strlen("/rustc/") + COMMIT_DIGITS;
    } else {
        return NULL;
    }
    return *at == '/' ? at + 1 : NULL;
}

void append_shown(struct text *out, const char *string) {
    // A trace prints millions of lines.
    if (!strstr(string, "/rustc/") && !strstr(string, "/.cargo/")) {
        text_append_safe(out, string);
        return;
    }
    SCOPED_TEXT struct text shown = {0};
    size_t word = 0;
    for (const char *at = string; *at;) {
        const char *rest = *at == '/' ? past_hashed_folder(at) : NULL;
        size_t length = rest ? 0 : MAX_OF(strcspn(at, "/ (["), 1);
        if (rest)
            text_cut(&shown, word);
        text_append(&shown, at, length);
        word = strchr(" ([", *at) ? shown.length : word;
        at = rest ? rest : at + length;
    }
    text_append_safe(out, text_string(&shown));
    out->failed |= shown.failed;
}

// These return what follows the first folder or scope of the word from `at` to `end`, or NULL.
static const char *past_folder(const char *at, const char *end) {
    const char *slash = memchr(at, '/', (size_t)(end - at));
    bool is_operator = memmem(at, (size_t)(end - at), "operator/", strlen("operator/"));
    return slash && slash + 1 < end && !is_operator ? slash + 1 : NULL;
}

// The last scope stays, since it is the class that tells methods of one name apart.
static const char *past_scope(const char *at, const char *end) {
    at += strcspn(at, ":<( ");
    if (at >= end || !starts_with(at, "::"))
        return NULL;
    at += strlen("::");
    return memmem(at, (size_t)(end - at), "::", strlen("::")) ? at : NULL;
}

// Puts `mark` for the first parts of each word, until `excess` columns have gone.
static void drop_parts(struct text *out, const char *string, size_t excess, const char *mark,
                       const char *(*past_part)(const char *at, const char *end)) {
    while (*string) {
        const char *end = string + strcspn(string, " ");
        const char *kept = string;
        size_t saved = 0, passed = 0;
        for (const char *at = string, *next; saved < excess && (next = past_part(at, end));) {
            for (; at < next; at += utf8_first(at).length)
                passed += character_width(utf8_first(at));
            if (passed > utf8_width(mark)) {
                kept = at;
                saved = passed - utf8_width(mark);
            }
        }
        excess -= MIN_OF(saved, excess);
        text_add(out, saved ? mark : "");
        string = end + (*end == ' ');
        text_append(out, kept, (size_t)(string - kept));
    }
}

size_t width_without_folders(const char *string) {
    SCOPED_TEXT struct text bare = {0};
    drop_parts(&bare, string, SIZE_MAX, "…/", past_folder);
    return utf8_width(text_string(&bare));
}

static size_t excess_of(const char *string, size_t width) {
    return utf8_width(string) - MIN_OF(utf8_width(string), width);
}

// Keeps `head` columns of the start, and fills the rest of the width from the end.
static void cut_middle(struct text *out, const char *string, size_t width, size_t head) {
    size_t total = utf8_width(string);
    for (size_t seen = 0; *string;) {
        size_t before = seen;
        struct character character = utf8_first(string);
        seen += character_width(character);
        if (total <= width || seen <= head || total - before < width - head)
            text_append(out, string, character.length);
        else if (before <= head)
            text_add(out, "…");
        string += character.length;
    }
}

void append_shortened(struct text *out, const char *string, size_t width, enum shortening way) {
    if (way == KEEP_START || !excess_of(string, width)) {
        cut_middle(out, string, width, width - 1);
        return;
    }
    SCOPED_TEXT struct text without_folders = {0};
    SCOPED_TEXT struct text without_scopes = {0};
    drop_parts(&without_folders, string, excess_of(string, width), "…/", past_folder);
    string = text_string(&without_folders);
    drop_parts(&without_scopes, string, excess_of(string, width), "…::", past_scope);
    string = text_string(&without_scopes);
    // IR and a list of shares both start with what matters most.
    size_t head = strchr(string, '%') ? width - 1 : starts_with(string, "…/") ? 0 : width / 2;
    cut_middle(out, string, width, head);
}
