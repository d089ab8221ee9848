#include "output/view/shorten.h"

#include "base/utf8.h"

enum { COMMIT_DIGITS = 40 };

static const char lost_folders[] = "…/";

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

// Drops the first folders of each word, until `excess` columns have gone.
static void drop_folders(struct text *out, const char *string, size_t excess) {
    const size_t mark_width = utf8_width(lost_folders);
    while (*string) {
        const char *end = string + strcspn(string, " ");
        const char *kept = string;
        bool is_name = memmem(string, (size_t)(end - string), "operator/", strlen("operator/"));
        size_t saved = 0, passed = 0;
        for (const char *at = string; at < end && saved < excess && !is_name;) {
            struct character character = utf8_first(at);
            passed += character_width(character);
            at += character.length;
            if (at[-1] == '/' && at < end && passed > mark_width) {
                kept = at;
                saved = passed - mark_width;
            }
        }
        excess -= MIN_OF(saved, excess);
        text_add(out, saved ? lost_folders : "");
        string = end + (*end == ' ');
        text_append(out, kept, (size_t)(string - kept));
    }
}

size_t width_without_folders(const char *string) {
    if (!strchr(string, '/'))
        return utf8_width(string);
    SCOPED_TEXT struct text bare = {0};
    drop_folders(&bare, string, SIZE_MAX);
    return utf8_width(text_string(&bare));
}

void append_shortened(struct text *out, const char *string, size_t width, enum shortening way) {
    SCOPED_TEXT struct text bare = {0};
    if (way == DROP_FOLDERS && utf8_width(string) > width) {
        drop_folders(&bare, string, utf8_width(string) - width);
        string = text_string(&bare);
    }
    size_t total = utf8_width(string);
    size_t head = way == KEEP_START ? width - 1 : starts_with(string, lost_folders) ? 0 : width / 2;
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
    out->failed |= bare.failed;
}
