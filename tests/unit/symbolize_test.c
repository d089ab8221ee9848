#include "check.h"

#include "base/text.h"
#include "binary/symbolize/spans.h"
#include "bridge/demangle.h"
#include "llscope/symbolize.h"

#include <link.h>
#include <stdio.h>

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
        {"_QQmain", "MAIN"},
        {"_QFPinner", "MAIN::inner"},
        {"_QMgridSfine_2FstepPrelax.1", "grid::fine_2::step::relax.1"},
        {"_QMgridECpi", "grid::pi"},
        {"_QFsolveB2Ework", "solve::{block 2}::work"},
        {"_QMgridEXdtXcell", "_QMgridEXdtXcell"},
        {"_QMgrid", "_QMgrid"},
        {"_Dmain", "D main"},
        {"_DYNAMIC", "_DYNAMIC"},
        {"_D3app4Grid6__initZ", "app.Grid.__init"},
        {"_DThn16_3app4Grid4areaMxFZi", "thunk for app.Grid.area() const"},
        {"_D3app4keepFNkMAaZv.llvm.7", "app.keep(return scope char[]).llvm.7"},
        {"_D1aPQb", "_D1aPQb"},
        {"_ZN8__main__3sumB2v1B4c8tJE5ArrayIdLi2E1C7mutable7alignedEx",
         "sum(float64[:, ::1], int64)"},
        {"_ZN7cpython3pkg5outer12_3clocals_3e15gr_c3_b6_c3_9feB3v12B4c8tJE5ArrayIfLi2E1F8readonly7a"
         "lignedE",
         "pkg.outer.gr\xc3\xb6\xc3\x9f"
         "e.wrapper(float32[::1, :] readonly)"},
        {"__gufunc__._ZN1m1f28__numba_parfor_gufunc_0x7f12B2v3B4c8tJE8UniTupleIxLi2EE15list_"
         "28int64_29",
         "m.f.parallel_loop.gufunc(UniTuple(int64, 2), list(int64))"},
        {".kernel.1400___ufunc__._ZN1m1fB2v3B4c8tJEd", "m.f.kernel(float64)"},
        {"cfunc._ZN1m5x_a_fB2v3B4c8tJE", "m.x_a_f.cfunc()"},
        {"_ZN8__main__1fB2v7E8pyobject", "f(pyobject)"},
        {"_ZN1m1fB2v7Ei", "m::f[abi:v7](int)"},
        {"_ZN1m1fB2v1B4c8tJE5ArrayIdLi2", "_ZN1m1fB2v1B4c8tJE5ArrayIdLi2"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        SCOPED_FREE char *name = bridge_demangle(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

static const char *const d_symbols[] = {
    "_D3app5totali",
    "_D3app3sumFNaNbxAiKdLHAyaG4kXl",
    "_D3app4Grid6__ctorMFNcmZSQxQv",
    "_D3app4Grid4eachMxFDFNbiZvPUPvYiZv",
    "_D3app4mainFZ5innerMFOCQv4NodeZNgPh",
    "_D3app__T4foldTiVmi8VAyaa3_610a62Vbi1ViN3Vai120Z4foldFiZi",
    "_D3app__T5applyS_DQq4mainFZ9__lambda1FiZiVAiA2i1i2VdeC8P1Z5applyFZv",
    "_D3app__T3BoxVSQn4PairS2i1nTB2ifZ3Box3getMyFZNhG4f",
};

TEST(names_of_d_are_as_binutils_has_them) {
    for (size_t i = 0; i < LENGTH(d_symbols); i++) {
        char line[256];
        snprintf(line, sizeof line, "c++filt -s dlang %s", d_symbols[i]);
        FILE *peer = popen(line, "r"); // NOLINT(bugprone-command-processor)
        CHECK(peer && fgets(line, sizeof line, peer) && pclose(peer) == 0);
        line[strcspn(line, "\n")] = '\0';
        SCOPED_FREE char *name = bridge_demangle(d_symbols[i]);
        assert_string_equal(name, line);
        assert_string_not_equal(name, d_symbols[i]);
    }
}

TEST(a_damaged_name_of_d_is_read_within_its_bounds) {
    static const char letters[] = "0129QQQabzABFGHMNPSTVZ_";
    uint64_t seed = 5;
    for (int round = 0; round < 20000; round++) {
        const char *sound = d_symbols[pick(&seed, LENGTH(d_symbols))];
        SCOPED_FREE char *symbol = strndup(sound, 3 + pick(&seed, 2 * strlen(sound)));
        for (uint32_t changes = pick(&seed, 4); changes--;)
            symbol[2 + pick(&seed, strlen(symbol) - 2)] = letters[pick(&seed, sizeof letters - 1)];
        SCOPED_FREE char *name = bridge_demangle(symbol);
        CHECK(name && (equal(name, symbol) || !starts_with(name, "_D3app")));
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
          cmocka_unit_test(names_are_demangled),
          cmocka_unit_test(names_of_d_are_as_binutils_has_them),
          cmocka_unit_test(a_damaged_name_of_d_is_read_within_its_bounds),
          cmocka_unit_test(a_program_finds_its_own_lines))
