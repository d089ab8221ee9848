// The grammar is that of "Name Mangling" in the D language's ABI. A symbol is `_D`, a qualified
// name and a type. A name or type that came before is `Q` and its distance, in base 26.
#include "base/d_symbol.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

// Back references let a short symbol stand for a name of any size.
enum { DEEPEST = 200, MOST_PARTS = 1 << 16 };

struct parser {
    const char *start, *at, *end;
    struct text out;
    unsigned depth, parts;
};

static bool parse_type(struct parser *parser);
static bool parse_value(struct parser *parser);
static bool parse_qualified_name(struct parser *parser, bool of_symbol);

static bool accept(struct parser *parser, const char *code) {
    bool found = starts_with(parser->at, code);
    parser->at += found ? strlen(code) : 0;
    return found;
}

static bool print(struct parser *parser, const char *text) {
    text_add(&parser->out, text);
    return true;
}

// A table has a code, a space and its meaning in each entry, and ends in NULL.
static const char *accept_one_of(struct parser *parser, const char *const *table) {
    for (; *table; table++) {
        size_t length = strcspn(*table, " ");
        if (strncmp(parser->at, *table, length) == 0) {
            parser->at += length;
            return *table + length + 1;
        }
    }
    return NULL;
}

static bool nest(struct parser *parser, bool (*parse)(struct parser *)) {
    bool parsed = ++parser->depth < DEEPEST && ++parser->parts < MOST_PARTS && parse(parser);
    parser->depth--;
    return parsed;
}

static bool parse_unprinted(struct parser *parser, bool (*parse)(struct parser *)) {
    size_t length = parser->out.length;
    bool parsed = nest(parser, parse);
    parser->out.length = length;
    return parsed;
}

// Moves the output from `middle` on in front of that from `first` on.
static bool print_earlier(struct parser *parser, size_t first, size_t middle) {
    struct text *out = &parser->out;
    if (!text_reserve(out, middle - first) || out->failed)
        return false;
    memcpy(out->bytes + out->length, out->bytes + first, middle - first);
    memmove(out->bytes + first, out->bytes + middle, out->length - first);
    return true;
}

static bool parse_number(struct parser *parser, uint64_t *number) {
    const char *first = parser->at;
    for (*number = 0; isdigit((unsigned char)*parser->at); parser->at++)
        *number = *number * 10 + (uint64_t)(*parser->at - '0');
    return parser->at > first;
}

static bool parse_length(struct parser *parser, uint64_t *length) {
    return parse_number(parser, length) && *length <= (uint64_t)(parser->end - parser->at);
}

// NULL unless a back reference is at `*at`, which is then moved past it.
static const char *referred_to(const struct parser *parser, const char **at) {
    const char *digit = *at;
    size_t room = (size_t)(*at - parser->start);
    size_t distance = 0;
    if (*digit++ != 'Q')
        return NULL;
    for (; *digit >= 'A' && *digit <= 'Z' && distance <= room; digit++)
        distance = (distance + (size_t)(*digit - 'A')) * 26;
    distance += (size_t)(*digit - 'a');
    if (*digit < 'a' || *digit > 'z' || !distance || distance > room)
        return NULL;
    const char *target = *at - distance;
    *at = digit + 1;
    return target;
}

static bool parse_again(struct parser *parser, bool (*parse)(struct parser *)) {
    const char *next = parser->at;
    const char *target = referred_to(parser, &next);
    parser->at = target ? target : next;
    bool parsed = target && nest(parser, parse);
    parser->at = next;
    return parsed;
}

static bool is_at_template(const char *at) {
    return starts_with(at, "__T") || starts_with(at, "__U");
}

static bool is_at_name(const struct parser *parser) {
    const char *at = parser->at;
    const char *target = referred_to(parser, &at);
    return isdigit((unsigned char)*(target ? target : at)) || is_at_template(parser->at);
}

static bool is_at_function(const char *at) {
    return *at && strchr("FUWRY", *at);
}

static bool parse_modifiers(struct parser *parser) {
    static const char *const modifiers[] = {"O  shared", "Ng  inout", "x  const", "y  immutable",
                                            NULL};
    for (const char *modifier; (modifier = accept_one_of(parser, modifiers));)
        print(parser, modifier);
    return true;
}

static bool parse_attributes(struct parser *parser) {
    static const char *const attributes[] = {
        "Na pure ",     "Nb nothrow ", "Nc ref ",   "Nd @property ",
        "Ne @trusted ", "Nf @safe ",   "Ni @nogc ", "Nj return ",
        "Nl scope ",    "Nm @live ",   NULL};
    for (const char *attribute; (attribute = accept_one_of(parser, attributes));)
        print(parser, attribute);
    return true;
}

static bool parse_parameters(struct parser *parser) {
    static const char *const storage[] = {"M scope ", "Nk return ", "I in ", "J out ",
                                          "K ref ",   "L lazy ",    NULL};
    static const char *const endings[] = {"Z )", "X ...)", "Y ...)", NULL};
    print(parser, "(");
    for (bool first = true;; first = false) {
        print(parser, first || *parser->at == 'Z' || *parser->at == 'X' ? "" : ", ");
        const char *word = accept_one_of(parser, endings);
        if (word)
            return print(parser, word);
        while ((word = accept_one_of(parser, storage)))
            print(parser, word);
        if (!nest(parser, parse_type))
            return false;
    }
}

// Prints all but the closing word, `function` or `delegate`.
static bool parse_function_type(struct parser *parser) {
    static const char *const linkages[] = {
        "F ", "U extern(C) ", "W extern(Windows) ", "R extern(C++) ", "Y extern(Objective-C) ",
        NULL};
    const char *linkage = accept_one_of(parser, linkages);
    if (!linkage)
        return parse_again(parser, parse_function_type);
    print(parser, linkage);
    size_t attributes = parser->out.length;
    print(parser, " ");
    parse_attributes(parser);
    size_t parameters = parser->out.length;
    if (!parse_parameters(parser) || !print_earlier(parser, attributes, parameters))
        return false;
    size_t result = parser->out.length;
    return nest(parser, parse_type) && print_earlier(parser, attributes, result);
}

static bool parse_list(struct parser *parser, bool (*parse)(struct parser *)) {
    uint64_t count = 0;
    if (!parse_number(parser, &count))
        return false;
    while (count--)
        if (!nest(parser, parse) || !print(parser, count ? ", " : ""))
            return false;
    return true;
}

// For a type whose suffix is mangled first.
static bool parse_suffixed_type(struct parser *parser) {
    size_t first = parser->out.length;
    char kind = *parser->at++;
    uint64_t length = 0;
    if (kind == 'G' && parse_number(parser, &length))
        text_printf(&parser->out, "[%" PRIu64 "]", length);
    else if (kind == 'D')
        print(parser, "delegate"), parse_modifiers(parser);
    else if (kind != 'H' || !print(parser, "[") || !nest(parser, parse_type) || !print(parser, "]"))
        return false;
    size_t middle = parser->out.length;
    return nest(parser, kind == 'D' ? parse_function_type : parse_type) &&
           print_earlier(parser, first, middle);
}

static bool parse_type(struct parser *parser) {
    static const char *const wrappers[] = {"x const(",  "y immutable(", "O shared(",
                                           "Ng inout(", "Nh __vector(", NULL};
    static const char *const basic[] = {
        "v void",         "g byte",           "h ubyte",  "s short",   "t ushort", "i int",
        "k uint",         "l long",           "m ulong",  "zi cent",   "zk ucent", "f float",
        "d double",       "e real",           "o ifloat", "p idouble", "j ireal",  "q cfloat",
        "r cdouble",      "c creal",          "b bool",   "a char",    "u wchar",  "w dchar",
        "n typeof(null)", "Nn typeof(*null)", NULL};
    const char *word = accept_one_of(parser, wrappers);
    if (word)
        return print(parser, word) && nest(parser, parse_type) && print(parser, ")");
    if ((word = accept_one_of(parser, basic)))
        return print(parser, word);
    if (accept(parser, "P") && !is_at_function(parser->at))
        return nest(parser, parse_type) && print(parser, "*");
    if (is_at_function(parser->at))
        return parse_function_type(parser) && print(parser, "function");
    if (accept(parser, "A"))
        return nest(parser, parse_type) && print(parser, "[]");
    if (accept(parser, "B"))
        return print(parser, "Tuple!(") && parse_list(parser, parse_type) && print(parser, ")");
    if (accept(parser, "C") || accept(parser, "S") || accept(parser, "E") || accept(parser, "T"))
        return parse_qualified_name(parser, false);
    if (*parser->at == 'Q')
        return parse_again(parser, parse_type);
    return *parser->at && parse_suffixed_type(parser);
}

// `type` is the first letter of the value's type, where that is known.
static bool parse_integer(struct parser *parser, char type) {
    uint64_t number = 0;
    if (!parse_number(parser, &number))
        return false;
    if (type == 'b')
        print(parser, number ? "true" : "false");
    else if (type == 'a' && number >= ' ' && number <= '~')
        text_printf(&parser->out, "'%c'", (int)number);
    else if (type == 'a' || type == 'u' || type == 'w')
        text_printf(&parser->out, "'\\%c%0*" PRIx64 "'",
                    type == 'a'   ? 'x'
                    : type == 'u' ? 'u'
                                  : 'U',
                    type == 'a'   ? 2
                    : type == 'u' ? 4
                                  : 8,
                    number);
    else
        text_printf(&parser->out, "%" PRIu64 "%s%s", number,
                    type && strchr("htkm", type) ? "u" : "", type == 'l' || type == 'm' ? "L" : "");
    return true;
}

static bool parse_real(struct parser *parser) {
    static const char *const special[] = {"NAN NaN", "INF Inf", "NINF -Inf", NULL};
    const char *word = accept_one_of(parser, special);
    if (word)
        return print(parser, word);
    print(parser, accept(parser, "N") ? "-" : "");
    int digits = (int)strspn(parser->at, "0123456789ABCDEF");
    if (!digits)
        return false;
    text_printf(&parser->out, "0x%c.%.*sp", *parser->at, digits - 1, parser->at + 1);
    parser->at += digits;
    return accept(parser, "P") && print(parser, accept(parser, "N") ? "-" : "") &&
           parse_integer(parser, 0);
}

static bool parse_string(struct parser *parser) {
    static const char controls[] = "\t\n\r\f\v";
    char width = *parser->at++;
    uint64_t length = 0;
    if (!parse_length(parser, &length) || !accept(parser, "_") ||
        strspn(parser->at, "0123456789abcdef") < 2 * length)
        return false;
    print(parser, "\"");
    for (; length--; parser->at += 2) {
        int byte = (int)strtol((const char[]){parser->at[0], parser->at[1], 0}, NULL, 16);
        const char *control = byte ? strchr(controls, byte) : NULL;
        if (control)
            text_printf(&parser->out, "\\%c", "tnrfv"[control - controls]);
        else
            text_printf(&parser->out, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    return print(parser, width == 'a' ? "\"" : width == 'w' ? "\"w" : "\"d");
}

static bool parse_pair(struct parser *parser) {
    return parse_value(parser) && print(parser, ":") && parse_value(parser);
}

static bool parse_name_and_type(struct parser *parser) {
    return parse_qualified_name(parser, true) &&
           (!*parser->at || accept(parser, "Z") || parse_unprinted(parser, parse_type));
}

static bool parse_symbol(struct parser *parser) {
    return accept(parser, "_D") && parse_name_and_type(parser);
}

static bool parse_value_of(struct parser *parser, char type) {
    if (accept(parser, "n"))
        return print(parser, "null");
    if (accept(parser, "e"))
        return parse_real(parser);
    if (accept(parser, "f"))
        return nest(parser, parse_symbol);
    if (accept(parser, "A"))
        return print(parser, "[") && parse_list(parser, type == 'H' ? parse_pair : parse_value) &&
               print(parser, "]");
    if (accept(parser, "S"))
        return print(parser, "(") && parse_list(parser, parse_value) && print(parser, ")");
    if (*parser->at && strchr("awd", *parser->at))
        return parse_string(parser);
    if (!accept(parser, "i") && accept(parser, "N"))
        print(parser, "-");
    return parse_integer(parser, type);
}

static bool parse_value(struct parser *parser) {
    return parse_value_of(parser, 0);
}

// Only a struct's literal shows its type.
static bool parse_typed_value(struct parser *parser) {
    const char *at = parser->at;
    const char *earlier = referred_to(parser, &at);
    size_t length = parser->out.length;
    if (!parse_type(parser))
        return false;
    parser->out.length = *parser->at == 'S' ? parser->out.length : length;
    return parse_value_of(parser, *(earlier ? earlier : at));
}

static bool parse_counted_text(struct parser *parser) {
    uint64_t length = 0;
    if (!parse_length(parser, &length))
        return false;
    text_append(&parser->out, parser->at, length);
    parser->at += length;
    return true;
}

static bool parse_argument(struct parser *parser) {
    accept(parser, "H");
    if (accept(parser, "S"))
        return *parser->at == '_' && parser->at[1] == 'D' ? parse_symbol(parser)
                                                          : parse_qualified_name(parser, false);
    if (accept(parser, "V"))
        return parse_typed_value(parser);
    return accept(parser, "T") ? parse_type(parser)
                               : accept(parser, "X") && parse_counted_text(parser);
}

static bool parse_name(struct parser *parser) {
    static const char *const special[] = {"6__ctor this", "6__dtor ~this", NULL};
    const char *word = accept_one_of(parser, special);
    if (word)
        return print(parser, word);
    if (*parser->at == 'Q')
        return parse_again(parser, parse_name);
    // Older compilers put a length before a template's instance too.
    const char *after = parser->at + strspn(parser->at, "0123456789");
    if (!is_at_template(after))
        return parse_counted_text(parser);
    parser->at = after + strlen("__T");
    if (!nest(parser, parse_name))
        return false;
    print(parser, "!(");
    for (bool first = true; !accept(parser, "Z"); first = false)
        if (!print(parser, first ? "" : ", ") || !nest(parser, parse_argument))
            return false;
    return print(parser, ")");
}

// A function's parameters follow its name. What looks like them may instead be what comes after
// the qualified name, and is then left unread.
static void try_signature(struct parser *parser, bool of_symbol) {
    const char *at = parser->at;
    size_t first = parser->out.length;
    if (accept(parser, "M"))
        of_symbol ? parse_modifiers(parser) : parse_unprinted(parser, parse_modifiers);
    size_t middle = parser->out.length;
    bool is_function = is_at_function(parser->at);
    parser->at += is_function;
    if (is_function && parse_unprinted(parser, parse_attributes) && parse_parameters(parser) &&
        (of_symbol ? *parser->at : is_at_name(parser)) && print_earlier(parser, first, middle))
        return;
    // The whole type of a method may be a back reference.
    bool refers_back = of_symbol && *at == 'M' && *parser->at == 'Q' && !is_function;
    parser->at = refers_back ? parser->at : at;
    parser->out.length = first;
}

static bool parse_qualified_name(struct parser *parser, bool of_symbol) {
    bool any = false;
    while (is_at_name(parser)) {
        if (accept(parser, "0")) // an anonymous scope
            continue;
        if (!print(parser, any ? "." : "") || !nest(parser, parse_name))
            return false;
        any = true;
        try_signature(parser, of_symbol);
    }
    return any;
}

// LDC's entry to a method from an interface has the offset of `this` before the name.
static bool parse_whole(struct parser *parser) {
    uint64_t offset = 0;
    if (!accept(parser, "_DThn"))
        return parse_symbol(parser);
    return parse_number(parser, &offset) && accept(parser, "_") && print(parser, "thunk for ") &&
           parse_name_and_type(parser);
}

char *d_symbol_demangle(const char *symbol) {
    if (!starts_with(symbol, "_D"))
        return NULL;
    if (equal(symbol, "_Dmain"))
        return strdup("D main");
    struct parser parser = {symbol, symbol, strchr(symbol, '\0')};
    // LLVM's clones have a suffix.
    bool parsed =
        parse_whole(&parser) && (!*parser.at || *parser.at == '.') && parser.parts < MOST_PARTS;
    text_append(&parser.out, parser.at, strlen(parser.at) + 1);
    char *name = parsed && !parser.out.failed ? strdup(parser.out.bytes) : NULL;
    text_free(&parser.out);
    return name;
}
