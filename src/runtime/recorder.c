// The process's recorders, their records, and what becomes of them in a fork.
#include "runtime/recorder_parts.h"

#include "llscope/annotate.h"
#include "runtime/arch.h"
#include "runtime/forks.h"
#include "runtime/jit_code.h"
#include "runtime/shield.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

struct recorder recorders[MAX_RECORDERS];
bool recorder_in_launcher;
uint32_t recorder_program;
void (*recorder_in_child)(void);
volatile uint32_t *recorder_is_same_process = &(uint32_t){true};

static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t started;
static pid_t process_id;
// Process ids mean nothing to the reader, nor its id here.
static bool in_other_namespace;

#define STOPPING (1U << 31) // in a recorder's holders

static bool reader_is_silent(const struct arena *arena) {
    enum { PATIENCE_SECONDS = 30 };
    static _Atomic uint32_t last_round;
    static _Atomic time_t since;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (atomic_exchange(&last_round, arena->rounds) != arena->rounds || !since)
        since = now.tv_sec;
    return now.tv_sec - since > PATIENCE_SECONDS;
}

bool reader_is_gone(struct arena *arena) {
    if (!arena->closed && (in_other_namespace ? reader_is_silent(arena)
                                              : kill(arena->reader_pid, 0) != 0 && errno == ESRCH))
        arena->closed = true;
    return arena->closed;
}

static void check_namespace(const struct arena *arena) {
    uint64_t own = arena_pid_namespace();
    if (own && arena->pid_namespace)
        in_other_namespace = own != arena->pid_namespace;
}

int32_t recorder_pid(void) {
    return in_other_namespace ? 0 : getpid();
}

bool recorder_is_on(void) {
    return started;
}

// It waits for a stop, which may be writing to this thread's state.
bool recorder_hold(unsigned index) {
    struct recorder *recorder = &recorders[index];
    while (recorder->holders++ & STOPPING) {
        recorder->holders--;
        sched_yield();
    }
    if (__atomic_load_n(&recorder->arena, __ATOMIC_ACQUIRE))
        return true;
    recorder->holders--;
    return false;
}

void recorder_release(unsigned index) {
    recorders[index].holders--;
}

static SLOW_PATH void ask(struct arena *arena, const _Atomic uint32_t *enough) {
    SHIELDED;
    uint32_t request = ++arena->requests;
    for (uint32_t answered = arena->answered;
         arena->has_reader && ticket_before(answered, request) && !reader_is_gone(arena) &&
         !(enough && *enough);
         answered = arena->answered) {
        arena_ring(arena);
        futex_sleep(&arena->answered, answered, 100);
    }
}

void recorder_ask(void) {
    ask(recorder_arena, NULL);
}

void recorder_ask_until(const _Atomic uint32_t *enough) {
    ask(recorder_arena, enough);
}

static void wish(enum wish what) {
    for (unsigned i = 0; i < MAX_RECORDERS; i++) {
        if (!recorder_hold(i))
            continue;
        recorders[i].arena->wish = what;
        ask(recorders[i].arena, NULL);
        recorder_release(i);
    }
}

void llscope_recording_start(void) {
    wish(WISH_RECORD);
}

void llscope_recording_stop(void) {
    wish(WISH_PAUSE);
}

void recorder_end_process(void) {
    recorder_notice_fork();
    // The child of a vfork has its parent's slots.
    if (process_id == getpid())
        recorder_leave();
}

static struct recorder *recorder_of(const struct arena *arena) {
    for (struct recorder *one = recorders; one < recorders + MAX_RECORDERS; one++)
        if (__atomic_load_n(&one->reserved_for, __ATOMIC_RELAXED) == arena)
            return one;
    return NULL;
}

struct record *recorder_new_record_in(struct arena *arena, enum record_kind kind, uint64_t size) {
    const struct recorder *recorder = recorder_of(arena);
    struct record *record = arena_new_record(arena, kind, size);
    if (record)
        record->process = recorder ? recorder->process : 0;
    return record;
}

struct record *recorder_new_record(enum record_kind kind, uint64_t size) {
    return recorder_new_record_in(recorder_arena, kind, size);
}

void recorder_announce_process(uint32_t parent, char *const *arguments) {
    enum { MOST_BYTES = 256 };
    struct record *record = recorder_new_record(RECORD_PROCESS, sizeof(struct process_record) +
                                                                    (arguments ? MOST_BYTES : 1));
    if (!record)
        return;
    struct process_record *process = (struct process_record *)record->bytes;
    *process = (struct process_record){parent, recorder_pid(), jit_code_epoch};
    char *at = process->command;
    for (char *end = at + MOST_BYTES - 1; arguments && *arguments && at < end; arguments++) {
        if (at > process->command)
            *at++ = ' ';
        at = stpncpy(at, *arguments, (size_t)(end - at));
    }
    arena_publish_quietly(recorder_arena, record);
}

void recorder_prepare_fork(void) {
    recorder_notice_fork();
    for (unsigned i = 0; i < THREAD_STATES; i++) {
        thread_states[i].child = 0;
        if (!recorder_hold(i))
            continue;
        thread_states[i].child = recorders[i].arena->processes++;
        struct ledger *ledger = thread_ledger(&thread_states[i]);
        if (ledger)
            ledger->call_at_fork = ledger->call;
        if (recorders[i].has_memory)
            recorder_event_in(i, EVENT_FORK, thread_states[i].child, 0, 0);
        recorder_release(i);
    }
}

static void continue_in_child(unsigned index, bool is_prepared) {
    struct recorder *recorder = &recorders[index];
    uint32_t parent = recorder->process;
    uint32_t number = is_prepared && index < THREAD_STATES ? thread_states[index].child : 0;
    recorder->process = number ? number : recorder->arena->processes++;
    recorder->call_watcher = NULL;
    check_namespace(recorder->arena);
    if (recorder->arena->of_builds)
        recorder_announce_process(parent + 1, NULL);
    if (index < THREAD_STATES)
        threads_begin_child(index);
}

SLOW_PATH void recorder_begin_child(bool is_prepared) {
    SHIELDED;
    *recorder_is_same_process = true;
    changing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    process_id = getpid();
    for (unsigned i = 0; i < MAX_RECORDERS; i++) {
        recorders[i].holders = 0;
        if (recorders[i].arena)
            continue_in_child(i, is_prepared);
    }
    if (recorder_arena && recorder_in_child)
        recorder_in_child();
}

void recorder_notice_fork(void) {
    if (*recorder_is_same_process || !started)
        return;
    recorder_begin_child(false);
    recorder_admit(BLIND_LATE_FORK);
}

void recorder_admit(enum blind_spot spot) {
    for (unsigned i = 0; i < MAX_RECORDERS; i++) {
        if (!recorder_hold(i))
            continue;
        recorders[i].arena->unrecorded.blind_spots[spot]++;
        recorder_release(i);
    }
}

void recorder_note(const char *topic, const char *text) {
    struct record *record =
        recorder_arena ? recorder_new_record(RECORD_NOTE, strlen(topic) + strlen(text) + 2) : NULL;
    if (!record)
        return;
    stpcpy(stpcpy((char *)record->bytes, topic) + 1, text);
    arena_publish_quietly(recorder_arena, record);
}

// Without it, only the forks that go through the C library are seen.
static void map_process_mark(void) {
    uint32_t *page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return;
    *page = true;
    (void)madvise(page, sizeof *page, MADV_WIPEONFORK);
    recorder_is_same_process = page;
}

static int setup_error;

static void set_up_once(void) {
    setup_error = arch_prepare() ? threads_set_up() : ENOTSUP;
    if (!setup_error)
        setup_error = forks_watch();
    map_process_mark();
}

static struct recorder *choose_recorder(bool has_probes) {
    unsigned alike = 0;
    for (unsigned i = 0; i < MAX_RECORDERS; i++)
        alike += recorders[i].reserved_for && recorders[i].has_probes == has_probes;
    if (alike == (has_probes ? MAX_PROBED_RECORDERS : MAX_PLAIN_RECORDERS))
        return NULL;
    for (unsigned i = 0; i < MAX_RECORDERS; i++)
        if (!recorders[i].reserved_for && (!i || has_probes == (i < THREAD_STATES)))
            return &recorders[i];
    return NULL;
}

int recorder_reserve(struct arena *arena, bool has_probes) {
    recorder_notice_fork();
    pthread_mutex_lock(&changing);
    struct recorder *recorder = recorder_of(arena);
    if (!recorder && (recorder = choose_recorder(has_probes))) {
        recorder->has_probes = has_probes;
        recorder->process = 0;
        __atomic_store_n(&recorder->reserved_for, arena, __ATOMIC_RELAXED);
    }
    pthread_mutex_unlock(&changing);
    return recorder ? (int)(recorder - recorders) : -1;
}

int recorder_start(struct arena *arena) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_once);
    int index = setup_error ? -1 : recorder_reserve(arena, true);
    if (index < 0)
        return setup_error ? setup_error : EBUSY;
    struct recorder *recorder = &recorders[index];
    pthread_mutex_lock(&changing);
    if (!recorder->arena) {
        if (arena->of_builds)
            recorder_program = recorder->process = arena->processes++;
        *recorder_is_same_process = true;
        process_id = getpid();
        check_namespace(arena);
        __atomic_store_n(&recorder->arena, arena, __ATOMIC_RELEASE);
        started++;
    }
    pthread_mutex_unlock(&changing);
    return 0;
}

void recorder_stop(struct arena *arena) {
    struct recorder *recorder = arena ? recorder_of(arena) : NULL;
    if (!recorder)
        return;
    recorder_notice_fork();
    SHIELDED;
    pthread_mutex_lock(&changing);
    for (uint32_t none = 0; !atomic_compare_exchange_strong(&recorder->holders, &none, STOPPING);
         none = 0)
        sched_yield();
    started -= recorder->arena != NULL;
    recorder->arena = NULL;
    if (recorder - recorders < THREAD_STATES)
        threads_forget_all((unsigned)(recorder - recorders));
    recorder->has_code = recorder->has_memory = false;
    recorder->call_watcher = NULL;
    __atomic_store_n(&recorder->reserved_for, NULL, __ATOMIC_RELAXED);
    recorder->holders -= STOPPING;
    pthread_mutex_unlock(&changing);
}

int32_t recorder_thread_offset(void) {
    return (int32_t)((char *)&this_thread - (char *)__builtin_thread_pointer());
}
