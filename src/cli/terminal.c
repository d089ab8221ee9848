#include "cli/terminal.h"

#include "base/text.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

void terminal_reserve_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)!open("/", O_PATH | O_CLOEXEC);
}

static bool is_capable(int descriptor) {
    const char *term = getenv("TERM");
    return isatty(descriptor) && !(term && equal(term, "dumb"));
}

static unsigned width_of(int descriptor) {
    struct winsize size;
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

void terminal_adapt(llscope_view_options *options, FILE *stream) {
    const char *no_color = getenv("NO_COLOR");
    options->color = is_capable(fileno(stream)) && !(no_color && *no_color);
    options->width = isatty(fileno(stream)) ? width_of(fileno(stream)) : 0;
}

static void append_harmless(struct text *out, const char *text, const char *allowed) {
    SCOPED_TEXT struct text piece = {0};
    while (*text) {
        size_t length = strcspn(text, allowed);
        text_clear(&piece);
        text_append(&piece, text, length);
        text_append_safe(out, text_string(&piece));
        size_t kept = strspn(text + length, allowed);
        text_append(out, text + length, kept);
        text += length + kept;
    }
    out->failed |= piece.failed;
}

void terminal_print(const char *text) {
    SCOPED_TEXT struct text out = {0};
    // Progress may be on the line, from another process.
    text_add(&out, is_capable(STDERR_FILENO) ? "\033[K" : "");
    append_harmless(&out, text, "\n\t");
    fputs(out.failed ? "llscope: out of memory\n" : text_string(&out), stderr);
}

int terminal_fail(llscope_error *error, int status) {
    SCOPED_TEXT struct text line = {0};
    text_printf(&line, "llscope: %s\n", llscope_error_message(error));
    terminal_print(line.failed ? "llscope: out of memory\n" : text_string(&line));
    llscope_error_destroy(error);
    return status;
}

static bool progress_visible;

void progress_show(const char *text, bool beside_program) {
    struct termios modes;
    // A program that reads keys one by one is drawing the screen itself.
    if (!is_capable(STDERR_FILENO) || tcgetpgrp(STDERR_FILENO) != getpgrp() ||
        tcgetattr(STDERR_FILENO, &modes) != 0 || !(modes.c_lflag & ICANON))
        return;
    SCOPED_TEXT struct text safe = {0};
    append_harmless(&safe, text, "");
    int room = (int)width_of(STDERR_FILENO) - 1;
    int length = MIN_OF((int)safe.length, room);
    if (beside_program)
        fprintf(stderr, "\0337\033[%dG%.*s\0338", room + 1 - length, length, text_string(&safe));
    else
        fprintf(stderr, "\033[K%.*s\r", length, text_string(&safe));
    progress_visible = true;
}

void progress_clear(void) {
    if (progress_visible)
        fputs("\033[K", stderr);
    progress_visible = false;
}
