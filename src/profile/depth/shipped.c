#include "profile/depth/shipped.h"

#include <fnmatch.h>

#define OURS "llscope's own: "

// A library is known by one of these among the prebuilt functions.
#define NEWLIB "__sinit __sfp _malloc_r _cleanup_r _reclaim_reent __ssputs_r __ssprint_r"
#define PICOLIBC                                                                                   \
    "__d_vfprintf __f_vfprintf __i_vfprintf __l_vfprintf __m_vfprintf __file_str_put"              \
    " __file_str_get __bufio_put _set_tls"
#define EITHER NEWLIB " " PICOLIBC " __libc_init_array __call_exitprocs"

#define STREAMS OURS "newlib's streams have only the functions that newlib gave them"
#define WRITERS "__swrite fmemwriter memwriter fcwriter funwriter"
#define SEEKERS "__sseek fmemseeker memseeker fcseeker funseeker"
#define CLOSERS "__sclose fmemcloser memcloser fccloser funcloser"
#define PRINTERS "_vfprintf_r _vfiprintf_r _vfwprintf_r _vfiwprintf_r"

#define LOCALE OURS "a locale has only the C library's own conversions of characters"
#define HELPERS OURS "newlib's printf and scanf call only their own helpers through pointers"

#define DEVICES                                                                                    \
    OURS "picolibc's streams have only its own functions, and those that their variables start "   \
         "with"

#define TABLES OURS "the tables of constructors and destructors stay as they were linked"

// All but `marks` are lists of patterns, for symbols without a suffix such as ".part.0".
struct shipped_rule {
    const char *marks, *functions, *text;
    const char *targets;
    const char *entries; // the kinds of image_entries that are targets too
    const char *unless;  // one of these is called, other than by `functions` or by start-up code
    uint32_t limit;      // for a recursion, instead of targets
};

static const struct shipped_rule rules[] = {
    {NEWLIB, "__sfvwrite_r", STREAMS, WRITERS},
    {NEWLIB, "__sflush_r", STREAMS, WRITERS " " SEEKERS},
    {NEWLIB, "__srefill_r", STREAMS, "__sread __seofread fmemreader fcreader funreader"},
    {NEWLIB, "_fseeko_r _ftello_r _fseek_r _ftell_r", STREAMS, SEEKERS},
    {NEWLIB, "_fclose_r", STREAMS, CLOSERS},
    {NEWLIB, "_freopen_r", STREAMS, CLOSERS " " SEEKERS},
    {NEWLIB, "_fwalk", STREAMS, "lflush __fp_lock __fp_unlock"},
    {NEWLIB, "_fwalk_reent", STREAMS, "_fclose_r _fflush_r _fflush_unlocked_r"},
    {NEWLIB, "_fwalk_sglue", STREAMS,
     "_fclose_r _fflush_r _fflush_unlocked_r lflush __fp_lock __fp_unlock"},
    {NEWLIB " __call_exitprocs", "exit _reclaim_reent", STREAMS,
     "_cleanup_r cleanup_stdio stdio_exit_handler"},
    {NEWLIB, "_printf_i _printf_common _printf_float", HELPERS, "__sfputs_r __ssputs_r"},
    {NEWLIB, "__svf*scanf_r __ssvf*scanf_r _scanf_i _scanf_chars _scanf_float", HELPERS,
     "_strtol_r _strtoul_r _wcstol_r _wcstoul_r __srefill_r __ssrefill_r _ungetc_r _sungetc_r"
     " __*_mbtowc"},
    {NEWLIB, "_vfprintf_r _vfiprintf_r _svfprintf_r _svfiprintf_r", LOCALE, "__*_mbtowc"},
    {"__ascii_mbtowc", "_mbtowc_r _mbrtowc_r mbrtowc _mbstowcs_r btowc", LOCALE, "__*_mbtowc"},
    {"__ascii_wctomb", "_wctomb_r _wcrtomb_r wcrtomb _wcstombs_r _wcsnrtombs_l wctob", LOCALE,
     "__*_wctomb"},
    {NEWLIB, PRINTERS, OURS "newlib's printf is nested once at most, to buffer or to assert",
     .limit = 2},
    {NEWLIB, "__sfp", OURS "newlib sets its streams up once", .limit = 2},

    {PICOLIBC, "vfprintf __?_vfprintf fputc putc fputs puts fwrite", DEVICES,
     "__file_str_put __file_str_put_alloc __fmem_put __bufio_put", "put", "fdevopen"},
    {PICOLIBC, "fgetc getc", DEVICES, "__file_str_get __fmem_get __bufio_get", "get", "fdevopen"},
    {PICOLIBC, "fflush", DEVICES, "__fmem_flush __bufio_flush", "flush", "fdevopen"},
    {PICOLIBC, "fclose", DEVICES, "__fmem_close __bufio_close", "flush device", "fdevopen"},
    {PICOLIBC, "fseek fseeko ftell ftello setvbuf", DEVICES,
     "__fmem_seek __bufio_seek __bufio_setvbuf", "device"},
    {PICOLIBC, "__bufio_*", DEVICES, "read write lseek close", "device", "funopen"},

    {EITHER, "__libc_init_array", TABLES, "", "init"},
    {EITHER, "__libc_fini_array", TABLES, "", "fini"},
    {EITHER, "__call_exitprocs", OURS "only start-up code registers a function to run at exit",
     "__libc_fini_array", NULL, "atexit on_exit __cxa_atexit __aeabi_atexit __register_exitproc"},
    {EITHER, "raise _raise_r __sigtramp __sigtramp_r", OURS "no signal has a handler", "", NULL,
     "signal _signal_r"},
};

static const char start_up[] = "_start _mainCRTStartup _stack_init _cstart register_fini";

// What the recursions above go through. A cycle with any other function in it is the user's.
static const char stdio_cycles[] = PRINTERS
    " __sbprintf _printf_float __cvt cvt _dtoa_r _ldtoa_r __assert_func __assert fiprintf"
    " fprintf _Balloc _Bfree __multadd __s2b __i2b __multiply __pow5mult __lshift __mdiff __d2b"
    " __sinit __sfp";

static bool matches(const char *symbol, const char *patterns) {
    for (const char *at = patterns; at && *at; at += *at == ' ') {
        char pattern[40];
        size_t length = strcspn(at, " ");
        if (*at == *symbol) {
            snprintf(pattern, sizeof pattern, "%.*s", (int)length, at);
            if (fnmatch(pattern, symbol, 0) == 0)
                return true;
        }
        at += length;
    }
    return false;
}

struct symbol {
    uint32_t function;
    name_id stem;
    bool prebuilt;
};

struct matcher {
    struct db *db;
    struct shipped *shipped;
    uint32_t function_count;
    ARRAY(struct symbol) symbols;
    struct names stems;
};

static void matcher_free(struct matcher *matcher) {
    array_free(&matcher->symbols);
    names_free(&matcher->stems);
}

// Neither library is a shared one.
#define LINKED_IN                                                                                  \
    "(prebuilt_in NOTNULL AND prebuilt_in NOT GLOB '*.so' AND"                                     \
    " prebuilt_in NOT GLOB '*.so.[0-9]*')"

// Keeps the symbols that some rule may name, which are few.
static llscope_error *load_symbols(struct matcher *matcher) {
    SCOPED_TEXT struct text all = {0};
    text_printf(&all, "%s %s", start_up, stdio_cycles);
    for (const struct shipped_rule *rule = rules; rule < rules + LENGTH(rules); rule++)
        text_printf(&all, " %s %s %s", rule->functions, rule->targets ? rule->targets : "",
                    rule->unless ? rule->unless : "");
    TRY(text_check(&all));
    DB_FOR (row, matcher->db,
            "SELECT id, symbol, " LINKED_IN " FROM functions WHERE id BETWEEN 1 AND ?1 UNION ALL"
            " SELECT id, a.symbol, " LINKED_IN " FROM aliases a JOIN functions ON id = function"
            " WHERE id BETWEEN 1 AND ?1",
            INT(matcher->function_count)) {
        char stem[64];
        const char *symbol = db_column_text(row, 1);
        snprintf(stem, sizeof stem, "%.*s", (int)strcspn(symbol, "."), symbol);
        if (*stem == '_' ? stem[1] != 'Z' && stem[1] != 'R' : is_one_of(stem, all.bytes))
            TRY(PUSH(matcher->symbols, {(uint32_t)db_column(row, 0),
                                        names_intern(&matcher->stems, stem), db_column(row, 2)}));
    }
    return text_check(&matcher->stems.text);
}

static bool is_named(const struct matcher *matcher, const struct symbol *symbol,
                     const char *patterns) {
    return matches(names_get(&matcher->stems, symbol->stem), patterns);
}

static bool is_marked(const struct matcher *matcher, const char *marks) {
    FOR_EACH (symbol, matcher->symbols)
        if (symbol->prebuilt && is_one_of(names_get(&matcher->stems, symbol->stem), marks))
            return true;
    return false;
}

static bool is_called_by_others(const struct matcher *matcher, const struct shipped_rule *rule) {
    FOR_EACH (symbol, matcher->symbols) {
        if (!is_named(matcher, symbol, rule->unless))
            continue;
        DB_FOR (row, matcher->db,
                "SELECT symbol FROM machine_calls JOIN functions ON id = caller WHERE callee = ?1"
                " UNION ALL SELECT '' FROM possible_targets WHERE function = ?1",
                INT(symbol->function)) {
            const char *caller = db_column_text(row, 0);
            if (!is_one_of(caller, start_up) && !is_one_of(caller, rule->unless) &&
                !is_one_of(caller, rule->functions))
                return true;
        }
    }
    return false;
}

// `*complete` is false unless the image was read and every entry is a known function.
static llscope_error *add_entries(const struct matcher *matcher, const char *kinds,
                                  index_array *targets, bool *complete) {
    *complete = DB_NUMBER(matcher->db, "SELECT count(*) FROM images");
    DB_FOR (row, matcher->db, "SELECT kind, function FROM image_entries") {
        uint64_t function = db_column(row, 1);
        if (!is_one_of(db_column_text(row, 0), kinds))
            continue;
        *complete &= function && function <= matcher->function_count;
        TRY(PUSH(*targets, (uint32_t)function));
    }
    return NULL;
}

static llscope_error *match_rule(struct matcher *matcher, uint32_t index) {
    const struct shipped_rule *rule = &rules[index];
    struct shipped *shipped = matcher->shipped;
    bool complete = true;
    if (!is_marked(matcher, rule->marks) || (rule->unless && is_called_by_others(matcher, rule)))
        return NULL;
    if (rule->entries)
        TRY(add_entries(matcher, rule->entries, &shipped->targets.items[index], &complete));
    if (!complete)
        return NULL;
    FOR_EACH (symbol, matcher->symbols) {
        if (is_named(matcher, symbol, rule->targets))
            TRY(PUSH(shipped->targets.items[index], symbol->function));
        if (symbol->prebuilt && is_named(matcher, symbol, rule->functions))
            TRY(map_put(rule->limit ? &shipped->of_recursion : &shipped->of_calls, symbol->function,
                        index + 1UL));
    }
    return NULL;
}

llscope_error *shipped_match(struct db *db, uint32_t function_count, struct shipped *shipped) {
    if (!DB_NUMBER(db, "SELECT 1 FROM functions WHERE " LINKED_IN " LIMIT 1"))
        return NULL;
    SCOPED(matcher_free) struct matcher matcher = {db, shipped, function_count};
    TRY(load_symbols(&matcher));
    TRY(EXTEND(shipped->targets, LENGTH(rules)));
    for (uint32_t index = 0; index < LENGTH(rules); index++)
        TRY(match_rule(&matcher, index));
    FOR_EACH (symbol, matcher.symbols)
        if (symbol->prebuilt && is_named(&matcher, symbol, stdio_cycles))
            TRY(map_put(&shipped->in_stdio, symbol->function, true));
    return NULL;
}

void shipped_free(struct shipped *shipped) {
    FOR_EACH (targets, shipped->targets)
        array_free(targets);
    array_free(&shipped->targets);
    map_free(&shipped->of_calls);
    map_free(&shipped->of_recursion);
    map_free(&shipped->in_stdio);
}

const char *shipped_targets(const struct shipped *shipped, uint32_t function,
                            const index_array **targets) {
    uint64_t rule = map_get(&shipped->of_calls, function);
    if (!rule)
        return NULL;
    *targets = &shipped->targets.items[rule - 1];
    return rules[rule - 1].text;
}

const char *shipped_recursion(const struct shipped *shipped, uint32_t function, uint32_t *limit) {
    uint64_t rule = map_get(&shipped->of_recursion, function);
    if (!rule)
        return NULL;
    *limit = rules[rule - 1].limit;
    return rules[rule - 1].text;
}

const char *shipped_stack_switch(const char *symbol, const char *cause, bool starts) {
    if (equal(cause, "sets-process-stack"))
        return OURS "a write to the process stack pointer switches tasks, and deepens no stack";
    if (!is_one_of(cause, "starts-stack sets-stack"))
        return NULL;
    if (is_one_of(symbol, start_up) || (starts && equal(cause, "starts-stack")))
        return OURS "start-up code sets the stack pointer to the top of an empty stack";
    if (is_one_of(symbol, "prvPortStartFirstTask prvStartFirstTask vStartFirstTask"
                          " vRestoreContextOfFirstTask"))
        return OURS "FreeRTOS deepens no stack by switching to its first task";
    return NULL;
}
