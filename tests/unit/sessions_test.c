// Several sessions in one process.
#include "answers.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WITH_PROBES = 4, MOST_WITHOUT = 60 };

// Each call of `work` makes one block, one write, and one call of the function that it is given.
static const char work_ir[] = "declare ptr @malloc(i64)\n"
                              "declare void @free(ptr)\n"
                              "define i64 @idle(ptr %unused) {\n  ret i64 0\n}\n"
                              "define i64 @work(ptr %next) {\n"
                              "  %block = call ptr @malloc(i64 24)\n"
                              "  store i64 1, ptr %block\n"
                              "  call i64 %next(ptr null)\n"
                              "  tail call void @free(ptr %block)\n"
                              "  ret i64 0\n"
                              "}\n";

struct host {
    llscope_session *session;
    uint32_t collect;
    struct jit jit;
    jit_function *work, *idle;
    _Atomic long runs, watched;
};

static void watch(void *user, const llscope_edge *edge, uint32_t flags, uint32_t depth) {
    (void)depth;
    ((struct host *)user)->watched +=
        !(flags & LLSCOPE_CALL_RETURNS) && edge->callee && equal(edge->callee, "work");
}

static void open_host(struct host *host, uint32_t collect, enum jit_kind kind) {
    bool traces = collect & LLSCOPE_COLLECT_CALLS;
    *host = (struct host){session_with((llscope_session_options){
                              .collect = collect, .trace = traces ? LLSCOPE_TRACE_CALLS : 0}),
                          collect};
    if (traces && kind == WITH_JITLINK)
        OK(llscope_session_on_call(host->session, watch, host));
    host->jit = jit_attached(host->session, kind);
    jit_add(host->jit, work_ir);
    host->work = jit_find(host->jit, "work");
    host->idle = jit_find(host->jit, "idle");
    host->watched = kind == WITH_JITLINK ? 0 : -1;
}

static long nothing(void) {
    return 0;
}

// The site gets two targets, which takes it through the trampolines.
static void run(struct host *host) {
    host->work(host->runs++ % 2 ? (void *)nothing : (void *)host->idle);
}

static void check_number(const struct host *host, const char *sql, long expected) {
    char text[32];
    snprintf(text, sizeof text, "%ld ", expected);
    check_query(host->session, sql, text);
}

#define COUNT_OF(name)                                                                             \
    "SELECT coalesce(sum(count), 0) FROM call_counts JOIN functions ON id = callee"                \
    " WHERE name = '" name "'"

static void check_host(const struct host *host) {
    long calls = host->collect & LLSCOPE_COLLECT_CALLS ? host->runs : 0;
    long blocks = host->collect & LLSCOPE_COLLECT_MEMORY ? host->runs : 0;
    check_number(host, COUNT_OF("work"), calls);
    check_number(host, COUNT_OF("nothing"), calls / 2);
    // A call and a return, of work and of its three callees.
    check_number(host, "SELECT coalesce(sum(count), 0) FROM event_blocks", calls * 8);
    check_number(host,
                 "SELECT coalesce(sum(bytes - unfreed_bytes), 0) FROM objects WHERE kind = 'heap'",
                 blocks * 24);
    check_number(host,
                 "SELECT coalesce(sum(a.bytes), 0) FROM accesses a JOIN objects o ON o.id = object"
                 " WHERE kind = 'heap'",
                 blocks * 8);
    CHECK(host->watched < 0 || host->watched == calls);
}

static void close_host(struct host *host) {
    jit_dispose(host->jit);
    llscope_session_destroy(host->session);
    host->session = NULL;
}

static void *run_all(void *user) {
    struct host *hosts = user;
    for (int round = 0; round < 50; round++)
        for (int i = 0; i < MOST_WITH_PROBES + 1; i++)
            for (int times = 0; hosts[i].session && times <= i; times++)
                run(&hosts[i]);
    return NULL;
}

TEST(each_has_its_own_results_in_any_order) {
    static const uint32_t choices[] = {LLSCOPE_COLLECT_CALLS, LLSCOPE_COLLECT_MEMORY,
                                       LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_MEMORY};
    struct host hosts[MOST_WITH_PROBES + 1] = {0};
    uint64_t seed = 1;
    for (size_t step = 0; step < 14; step++) {
        size_t at = step < LENGTH(hosts) ? step : pick(&seed, LENGTH(hosts));
        if (hosts[at].session) {
            check_host(&hosts[at]);
            close_host(&hosts[at]);
        } else {
            open_host(&hosts[at], at ? choices[step % LENGTH(choices)] : LLSCOPE_COLLECT_FRAMES,
                      pick(&seed, JIT_KINDS));
        }
        pthread_t other;
        CHECK(!pthread_create(&other, NULL, run_all, hosts));
        run_all(hosts);
        pthread_join(other, NULL);
    }
    for (size_t i = 0; i < LENGTH(hosts); i++) {
        if (hosts[i].session) {
            check_host(&hosts[i]);
            close_host(&hosts[i]);
        }
    }
}

static _Atomic bool stops;

static void *run_once(void *host) {
    run(host);
    return NULL;
}

static void *keep_starting_threads(void *host) {
    while (!stops) {
        pthread_t thread;
        if (!pthread_create(&thread, NULL, run_once, host))
            pthread_join(thread, NULL);
    }
    return NULL;
}

TEST(others_come_and_go_while_one_runs) {
    const uint32_t both = LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_MEMORY;
    struct host first, staying, passing;
    open_host(&first, both, WITH_JITLINK);
    open_host(&staying, both, WITH_JITLINK);
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, keep_starting_threads, &staying));
    close_host(&first);
    for (int round = 0; round < 3; round++) {
        open_host(&passing, both, WITH_RUNTIME_DYLD);
        run(&passing);
        check_host(&passing);
        close_host(&passing);
    }
    stops = true;
    pthread_join(thread, NULL);
    check_host(&staying);
    close_host(&staying);
}

TEST(a_forked_child_records_for_each) {
    struct host hosts[2];
    for (int i = 0; i < 2; i++) {
        open_host(&hosts[i], LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_MEMORY, WITH_MCJIT);
        run(&hosts[i]);
    }
    pid_t child = fork();
    for (int i = 0; i < 2; i++)
        for (int times = 0; times < 1000 * (i + 1); times++)
            run(&hosts[i]);
    if (!child)
        _exit(0);
    CHECK(waitpid(child, NULL, 0) == child);
    for (int i = 0; i < 2; i++) {
        hosts[i].runs += 1000L * (i + 1);
        check_host(&hosts[i]);
        check_number(&hosts[i], "SELECT count(DISTINCT process) FROM threads", 2);
        close_host(&hosts[i]);
    }
}

TEST(one_too_many_is_refused_until_another_ends) {
    for (int probes = 0; probes < 2; probes++) {
        size_t most = probes ? MOST_WITH_PROBES : MOST_WITHOUT;
        llscope_session *sessions[MOST_WITHOUT + 1];
        struct jit jits[MOST_WITHOUT + 1];
        for (size_t i = 0; i <= most; i++) {
            sessions[i] = session_with(
                (llscope_session_options){.collect = probes ? LLSCOPE_COLLECT_BLOCKS : 0});
            jits[i] = i < most ? jit_attached(sessions[i], WITH_MCJIT) : jit_create(WITH_MCJIT);
        }
        llscope_error *error = llscope_attach_mcjit(sessions[most], jits[most].engine);
        CHECK(error && strstr(llscope_error_message(error), "other sessions of this process"));
        llscope_error_destroy(error);
        fails_with(llscope_attach_mcjit(sessions[1], jits[0].engine), LLSCOPE_ERROR_ARGUMENT);
        fails_with(llscope_watch_process(sessions[1]), LLSCOPE_ERROR_UNSUPPORTED);
        llscope_session_destroy(sessions[1]);
        sessions[1] = NULL;
        OK(llscope_attach_mcjit(sessions[most], jits[most].engine));
        for (size_t i = 0; i <= most; i++) {
            jit_dispose(jits[i]);
            llscope_session_destroy(sessions[i]);
        }
    }
}

RUN_TESTS(cmocka_unit_test(each_has_its_own_results_in_any_order),
          cmocka_unit_test(others_come_and_go_while_one_runs),
          cmocka_unit_test(a_forked_child_records_for_each),
          cmocka_unit_test(one_too_many_is_refused_until_another_ends))
