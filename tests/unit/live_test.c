// What a host learns while its code runs.
#include "check.h"

#include "base/text.h"
#include "bridge/ir.h"
#include "llscope/annotate.h"
#include "llscope/llscope.h"

#include <llvm-c/Core.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static const char program[] = "@cells = global [4 x i64] zeroinitializer\n"
                              "define internal i64 @leaf(i64 %n) {\n"
                              "  %cell = getelementptr i64, ptr @cells, i64 2\n"
                              "  %old = atomicrmw add ptr %cell, i64 %n monotonic\n"
                              "  ret i64 %old\n"
                              "}\n"
                              "define i64 @middle(i64 %n) {\n"
                              "  %r = musttail call i64 @leaf(i64 %n)\n"
                              "  ret i64 %r\n"
                              "}\n"
                              "define void @root(ptr %host) {\n"
                              "  call i64 @middle(i64 1)\n"
                              "  %block = call ptr %host()\n"
                              "  store i8 1, ptr %block\n"
                              "  ret void\n"
                              "}\n";

struct host {
    llscope_session *session;
    LLVMOrcLLJITRef jit;
    void (*root)(void *(*)(void));
};

static struct host make_session(uint32_t collect) {
    struct host host = {0};
    llscope_session_options options = {sizeof options, collect};
    OK(llscope_session_create(&options, &host.session));
    return host;
}

static void start(struct host *host) {
    CHECK(!LLVMOrcCreateLLJIT(&host->jit, NULL));
    OK(llscope_attach_lljit(host->session, host->jit));
    char *message = NULL;
    LLVMModuleRef module = bridge_parse_ir(
        LLVMContextCreate(), (struct slice){program, strlen(program)}, "program", &message);
    CHECK(module && !LLVMOrcLLJITAddLLVMIRModule(host->jit, LLVMOrcLLJITGetMainJITDylib(host->jit),
                                                 bridge_thread_safe_module(module)));
    uint64_t address = 0;
    CHECK(!LLVMOrcLLJITLookup(host->jit, &address, "root"));
    host->root = (void (*)(void *(*)(void)))address;
}

static void stop(const struct host *host) {
    CHECK(!LLVMOrcDisposeLLJIT(host->jit));
    llscope_session_destroy(host->session);
}

static void *own_byte(void) {
    static _Thread_local char byte;
    return &byte;
}

static void *run_many(void *user) {
    for (int i = 0; i < 100000; i++)
        ((struct host *)user)->root(own_byte);
    return NULL;
}

static void add_count(void *user, const llscope_edge *edge, uint64_t count) {
    uint64_t *counts = user;
    CHECK(edge->callee);
    size_t place = edge->indirect                ? 3
                   : equal(edge->callee, "leaf") ? 2
                                                 : equal(edge->callee, "middle");
    // While another thread runs, its latest call may look like an entry from outside.
    counts[place] += edge->site || !place ? count : 0;
    CHECK(!edge->indirect || equal(edge->callee, "own_byte"));
}

static void check_counts(const struct host *host, uint64_t each) {
    uint64_t counts[4] = {0};
    OK(llscope_session_counts(host->session, add_count, counts));
    for (size_t i = 0; i < LENGTH(counts); i++)
        assert_int_equal(counts[i], each);
}

TEST(counts_are_read_and_reset_while_code_runs) {
    struct host host = make_session(LLSCOPE_COLLECT_CALLS);
    start(&host);
    pthread_t other;
    CHECK(!pthread_create(&other, NULL, run_many, &host));
    for (uint64_t seen = 0; seen < 100000;) {
        uint64_t counts[4] = {0};
        OK(llscope_session_counts(host.session, add_count, counts));
        assert_in_range(counts[2], seen, 100000);
        seen = counts[2];
    }
    CHECK(!pthread_join(other, NULL));
    run_many(&host);
    check_counts(&host, 200000);
    OK(llscope_session_reset_counts(host.session));
    check_counts(&host, 0);
    host.root(own_byte);
    check_counts(&host, 1);
    stop(&host);
}

static struct text heard;

static void hear_call(void *user, const llscope_edge *edge, uint32_t flags, uint32_t depth) {
    (void)user;
    text_printf(&heard, "%u%s%s%s%s ", depth, flags & LLSCOPE_CALL_RETURNS ? "<" : ">",
                edge->callee, flags & LLSCOPE_CALL_TAIL ? "!" : "",
                flags & LLSCOPE_CALL_FILLED ? "?" : "");
    if (equal(edge->callee, "leaf"))
        CHECK(starts_with(edge->callee_ir, "define internal i64 @leaf(i64 %n) {\n") &&
              strstr(edge->callee_ir, "\n  ret i64 %old\n}") &&
              equal(edge->site->symbol, "middle"));
    CHECK(edge->indirect ? !edge->callee_ir : !!edge->callee_ir);
}

static void *speak(void) {
    text_add(&heard, "now ");
    return own_byte();
}

static void *run_once(void *user) {
    ((struct host *)user)->root(speak);
    return NULL;
}

TEST(calls_are_heard_as_they_happen) {
    struct host host = make_session(LLSCOPE_COLLECT_CALLS);
    OK(llscope_session_on_call(host.session, hear_call, NULL));
    start(&host);
    fails_with(llscope_session_on_call(host.session, hear_call, NULL), LLSCOPE_ERROR_ARGUMENT);
    for (int round = 0; round < 2; round++) {
        pthread_t other;
        if (round)
            CHECK(!pthread_create(&other, NULL, run_once, &host) && !pthread_join(other, NULL));
        else
            run_once(&host);
        assert_string_equal(heard.bytes,
                            "0>root 1>middle 2>leaf! 2<leaf? 1<middle 1>speak now 1<speak 0<root ");
        text_free(&heard);
    }
    stop(&host);
}

static char pool[64];

static void *from_pool(void) {
    LLSCOPE_POOL_ALLOCATED(pool + 8, 16);
    return pool + 11;
}

static void hear_memory(void *user, const llscope_memory_event *events, size_t count) {
    for (size_t i = 0; i < count && heard.length < 80; i++) {
        const llscope_origin *object = events[i].object;
        text_printf(&heard, "%c %s %s+%lu:%lu, ", "rwaf"[events[i].kind],
                    events[i].site ? events[i].site->symbol : object->place.symbol,
                    object->name ? object->name : object->kind, events[i].offset, events[i].bytes);
    }
    *(_Atomic size_t *)user += count;
}

TEST(memory_events_come_without_being_asked_for) {
    _Atomic size_t count = 0;
    struct host host = make_session(LLSCOPE_COLLECT_MEMORY);
    OK(llscope_session_on_memory(host.session, hear_memory, (void *)&count));
    start(&host);
    for (int i = 0; i < 30000; i++)
        host.root(from_pool);
    for (int waited = 0; count < 4 * 30000UL && waited < 60000; waited++)
        usleep(1000);
    stop(&host);
    assert_int_equal(count, 4 * 30000);
    assert_string_equal(heard.bytes, "r leaf cells+16:8, w leaf cells+16:8, a root pool+0:16, "
                                     "w root pool+3:1, r leaf cells+16:8, ");
    text_free(&heard);
}

RUN_TESTS(cmocka_unit_test(counts_are_read_and_reset_while_code_runs),
          cmocka_unit_test(calls_are_heard_as_they_happen),
          cmocka_unit_test(memory_events_come_without_being_asked_for))
