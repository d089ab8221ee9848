#include "check.h"

#include "base/text.h"
#include "bridge/demangle.h"
#include "llscope/symbolize.h"
#include "symbolize/spans.h"

#include <link.h>

TEST(flattened_spans_agree_with_a_scan) {
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        uint32_t expected[80] = {0};
        SCOPED_ARRAY span_list spans = {0};
        for (uint32_t count = pick(&seed, 20); count--;) {
            uint64_t start = pick(&seed, 50);
            struct span span = {start, start + pick(&seed, 25), 1 + pick(&seed, 12)};
            OK(PUSH(spans, span));
            for (uint64_t at = span.start; at < span.end; at++)
                expected[at] = MAX_OF(expected[at], span.value);
        }
        SCOPED_ARRAY span_table table = {0};
        OK(spans_flatten(&spans, &table));
        for (uint64_t at = 0; at < LENGTH(expected); at++)
            assert_int_equal(spans_find(&table, at), expected[at]);
    }
}

TEST(names_are_demangled) {
    static const char *const cases[][2] = {
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"_ZN58_$LT$a..Wrap$LT$T$GT$$u20$as$u20$core..ops..drop..Drop$GT$4drop17h0123456789abcdefE."
         "llvm.7",
         "<a::Wrap<T> as core::ops::drop::Drop>::drop"},
        {"_ZN1a28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "a::{{closure}}"},
        {"_ZN1a19$LP$$RF$$C$$ue9$$RP17h0123456789abcdefE",
         "a::$LP$$RF$$C$$ue9$$RP::h0123456789abcdef"},
        {"_ZN1a20$LP$$RF$$C$$ue9$$RP$17h0123456789abcdefE", "a::(&,\xc3\xa9)"},
        {"_RNvCs1234_5crate4main", "crate::main"},
        {"_ZN1a17h0123456789abcdefEi", "a::h0123456789abcdef(int)"},
        {"_ZN99a17h0123456789abcdefE", "_ZN99a17h0123456789abcdefE"},
        {"main", "main"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        SCOPED_FREE char *name = bridge_demangle(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

enum { MARKER_LINE = __LINE__ + 1 };
static volatile int marker[5];

__attribute__((noinline)) static uint64_t call_address(void) {
    marker[0]++;
    return (uintptr_t)__builtin_return_address(0) - 1;
}

__attribute__((always_inline)) static inline uint64_t inlined_call(uint32_t *line) {
    uint64_t address = (*line = __LINE__, call_address());
    marker[1]++;
    return address;
}

static int take_bias(struct dl_phdr_info *program, size_t size, void *bias) {
    (void)size;
    *(uint64_t *)bias = program->dlpi_addr;
    return 1;
}

static int take_frame(void *user, const llscope_binary_frame *frame) {
    text_printf(user, "%s %s:%u %u;", frame->function, basename(frame->file), frame->line,
                frame->inlined);
    return 0;
}

TEST(a_program_finds_its_own_lines) {
    uint64_t bias = 0;
    dl_iterate_phdr(take_bias, &bias);
    uint32_t inner = 0;
    uint32_t outer = 0;
    uint64_t address = (outer = __LINE__, inlined_call(&inner));
    llscope_binary *binary = NULL;
    OK(llscope_binary_open("/proc/self/exe", NULL, &binary));
    SCOPED_TEXT struct text found = {0};
    SCOPED_TEXT struct text expected = {0};
    OK(llscope_binary_frames(binary, address - bias, take_frame, &found));
    text_printf(&expected, "inlined_call symbolize_test.c:%u 1;%s symbolize_test.c:%u 0;", inner,
                __func__, outer);
    assert_string_equal(text_string(&found), text_string(&expected));
    llscope_symbol_info global = {sizeof global};
    OK(llscope_binary_global(binary, (uintptr_t)&marker[1] - bias, &global));
    assert_int_equal(global.line, MARKER_LINE);
    llscope_binary_close(binary);
    fails_with(llscope_binary_open("/", NULL, &binary), LLSCOPE_ERROR_INPUT);
}

RUN_TESTS(cmocka_unit_test(flattened_spans_agree_with_a_scan),
          cmocka_unit_test(names_are_demangled), cmocka_unit_test(a_program_finds_its_own_lines))
