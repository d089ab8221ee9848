#include "cli/symbolize_options.h"

#include "base/text.h"

#include <stdio.h>

enum flag_id {
    FLAG_BINARY,
    FLAG_STYLE,
    FLAG_ADDRESSES,
    FLAG_FUNCTIONS,
    FLAG_INLINES,
    FLAG_NO_INLINES,
    FLAG_DEMANGLE,
    FLAG_NO_DEMANGLE,
    FLAG_PRETTY,
    FLAG_VERBOSE,
    FLAG_BASENAMES,
    FLAG_RELATIVE,
    FLAG_ADJUST,
    FLAG_FOLDER,
    FLAG_DWP,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_IGNORED,
};

enum value_rule { NO_VALUE, MAY_HAVE_VALUE, NEEDS_VALUE };

static const struct flag {
    enum flag_id id;
    enum value_rule value;
    const char *letters, *names, *usage, *help;
} flags[] = {
    {FLAG_BINARY, NEEDS_VALUE, "e", "obj exe", "-e, --obj, --exe BINARY",
     "the file that the addresses are in"},
    {FLAG_STYLE, NEEDS_VALUE, "", "output-style", "--output-style=STYLE",
     "LLVM, JSON, or GNU: as addr2line, with -f, -i and -C off"},
    {FLAG_ADDRESSES, NO_VALUE, "a", "addresses print-address", "-a, --addresses",
     "print each address before its answer"},
    {FLAG_FUNCTIONS, MAY_HAVE_VALUE, "f", "functions", "-f, --functions[=KIND]",
     "print functions: linkage, short or none"},
    {FLAG_INLINES, MAY_HAVE_VALUE, "i", "inlines inlining", "-i, --[no-]inlines",
     "print every inlined frame"},
    {FLAG_NO_INLINES, NO_VALUE, "", "no-inlines"},
    {FLAG_DEMANGLE, MAY_HAVE_VALUE, "C", "demangle", "-C, --[no-]demangle",
     "demangle C++ and Rust names"},
    {FLAG_NO_DEMANGLE, NO_VALUE, "", "no-demangle"},
    {FLAG_PRETTY, NO_VALUE, "p", "pretty-print", "-p, --pretty-print",
     "one line for each frame; indented JSON"},
    {FLAG_VERBOSE, NO_VALUE, "", "verbose", "--verbose",
     "label each field, and add where the function starts"},
    {FLAG_BASENAMES, NO_VALUE, "s", "basenames", "-s, --basenames", "files without their folders"},
    {FLAG_RELATIVE, NO_VALUE, "", "relativenames", "--relativenames",
     "files without the folder of the compile"},
    {FLAG_ADJUST, NEEDS_VALUE, "", "adjust-vma", "--adjust-vma=OFFSET",
     "subtract this from each address"},
    {FLAG_FOLDER, NEEDS_VALUE, "", "debug-file-directory fallback-debug-path",
     "--debug-file-directory=DIR", "look here for debug files, not in /usr/lib/debug"},
    {FLAG_DWP, NEEDS_VALUE, "", "dwp", "--dwp=FILE",
     "the package of split DWARF (default: BINARY.dwp)"},
    {FLAG_HELP, NO_VALUE, "hH", "help"},
    {FLAG_VERSION, NO_VALUE, "vV", "version"},
    // These change no answer about an ELF file.
    {FLAG_IGNORED, NEEDS_VALUE, "b", "default-arch cache-size dsym-hint target"},
    {FLAG_IGNORED, NO_VALUE, "rR",
     "relative-address no-debuginfod disable-gsym recurse-limit no-recurse-limit"},
};

void symbolize_options_print_help(void) {
    for (size_t i = 0; i < LENGTH(flags); i++)
        if (flags[i].usage)
            printf("  %-27s %s\n", flags[i].usage, flags[i].help);
}

bool symbolize_parse_number(const char *text, size_t length, bool hexadecimal, uint64_t *number) {
    bool prefixed = length > 2 && text[0] == '0' && (text[1] | 0x20) == 'x';
    unsigned base = hexadecimal || prefixed ? 16 : length && text[0] == '0' ? 8 : 10;
    uint64_t value = 0;
    for (size_t i = prefixed ? 2 : 0; i < length; i++) {
        unsigned letter = (unsigned)(text[i] | 0x20) - 'a';
        unsigned digit = text[i] >= '0' && text[i] <= '9' ? (unsigned)(text[i] - '0')
                         : letter < 6                     ? letter + 10
                                                          : base;
        if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *number = value;
    return length;
}

struct parser {
    struct symbolize_options *options;
    char **next;
    unsigned given; // a bit for each flag
};

static llscope_error *choose(const char *value, const char *choices) {
    return !value || (!strchr(value, ' ') && is_one_of(value, choices))
               ? NULL
               : error_new(LLSCOPE_ERROR_ARGUMENT, "'%s' is not one of: %s", value, choices);
}

// `value` is NULL when the flag's own argument had none.
static llscope_error *apply(struct parser *parser, const struct flag *flag, const char *value) {
    struct symbolize_options *options = parser->options;
    if (flag->value == NO_VALUE && value)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "it takes no value");
    if (flag->value == NEEDS_VALUE && !value && !*parser->next)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "it needs a value");
    value = flag->value == NEEDS_VALUE && !value ? *parser->next++ : value;
    const char *word = value ? value : "";
    parser->given |= 1U << flag->id;
    switch (flag->id) {
    case FLAG_BINARY:
        options->binary = value;
        break;
    case FLAG_STYLE:
        options->gnu = equal(word, "GNU");
        options->json = equal(word, "JSON");
        return choose(value, "LLVM GNU JSON");
    case FLAG_ADDRESSES:
        options->print_address = true;
        break;
    case FLAG_FUNCTIONS:
        options->functions = equal(word, "none")    ? FUNCTION_NONE
                             : equal(word, "short") ? FUNCTION_SHORT
                                                    : FUNCTION_LINKAGE;
        return choose(value, "linkage short none");
    case FLAG_INLINES:
    case FLAG_NO_INLINES:
        options->inlines = flag->id == FLAG_INLINES && !equal(word, "false");
        return choose(value, "true false");
    case FLAG_DEMANGLE:
    case FLAG_NO_DEMANGLE:
        options->demangle = flag->id == FLAG_DEMANGLE && !is_one_of(word, "false none");
        return choose(value, "true false auto gnu-v3 rust none");
    case FLAG_PRETTY:
        options->pretty = true;
        break;
    case FLAG_BASENAMES:
    case FLAG_RELATIVE:
        options->paths = flag->id == FLAG_BASENAMES ? PATH_BASE : PATH_RELATIVE;
        break;
    case FLAG_ADJUST:
        if (!symbolize_parse_number(word, strlen(word), false, &options->adjustment))
            return error_new(LLSCOPE_ERROR_ARGUMENT, "'%s' is not a number", word);
        break;
    case FLAG_FOLDER:
        return PUSH(options->debug_folders, value);
    case FLAG_DWP:
        options->dwp = value;
        break;
    default:
        break;
    }
    return NULL;
}

static llscope_error *unknown(void) {
    return error_new(LLSCOPE_ERROR_ARGUMENT,
                     "unknown option; `llscope symbolize --help` lists them");
}

static llscope_error *parse_letters(struct parser *parser, const char *letters) {
    for (; *letters; letters++) {
        const struct flag *flag = flags;
        while (flag < flags + LENGTH(flags) && !strchr(flag->letters, *letters))
            flag++;
        if (flag == flags + LENGTH(flags))
            return unknown();
        if (letters[1] == '=')
            return apply(parser, flag, letters + 2);
        if (flag->value == NEEDS_VALUE)
            return apply(parser, flag, letters[1] ? letters + 1 : NULL);
        TRY(apply(parser, flag, NULL));
    }
    return NULL;
}

// LLVM's tools have taken long names after one dash too.
static llscope_error *parse_flag(struct parser *parser, const char *argument) {
    bool two_dashes = argument[1] == '-';
    const char *start = argument + 1 + two_dashes;
    size_t length = strcspn(start, "= ");
    SCOPED_FREE char *name = strndup(start, length);
    if (!name)
        return error_no_memory();
    for (size_t i = 0; i < LENGTH(flags); i++)
        if (start[length] != ' ' && is_one_of(name, flags[i].names))
            return apply(parser, &flags[i], start[length] ? start + length + 1 : NULL);
    return two_dashes ? unknown() : parse_letters(parser, start);
}

llscope_error *symbolize_options_parse(struct symbolize_options *options, char **arguments,
                                       bool gnu) {
    *options = (struct symbolize_options){.gnu = gnu};
    struct parser parser = {options, arguments};
    for (bool flags_ended = false; *parser.next;) {
        const char *argument = *parser.next++;
        if (flags_ended || argument[0] != '-' || !argument[1])
            TRY(PUSH(options->addresses, argument));
        else if (equal(argument, "--"))
            flags_ended = true;
        else
            TRY(error_about(argument, parse_flag(&parser, argument)));
    }
    if (!(parser.given & 1U << FLAG_FUNCTIONS))
        options->functions = options->gnu ? FUNCTION_NONE : FUNCTION_LINKAGE;
    if (!(parser.given & (1U << FLAG_INLINES | 1U << FLAG_NO_INLINES)))
        options->inlines = !options->gnu;
    if (!(parser.given & (1U << FLAG_DEMANGLE | 1U << FLAG_NO_DEMANGLE)))
        options->demangle = !options->gnu;
    if (!options->binary && options->gnu)
        options->binary = "a.out";
    options->verbose = parser.given & 1U << FLAG_VERBOSE;
    if (options->verbose && options->gnu)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "--verbose is not a part of the GNU style");
    options->help = parser.given & 1U << FLAG_HELP;
    options->version = parser.given & 1U << FLAG_VERSION;
    return PUSH(options->debug_folders, NULL);
}

void symbolize_options_free(struct symbolize_options *options) {
    array_free(&options->addresses);
    array_free(&options->debug_folders);
}
