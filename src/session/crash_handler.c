// Prints a host's crash. Naming needs the heap and a lock, which the crashed thread may hold, so a
// thread with a heap arena of its own does it, and the handler waits only so long.
#include "session/naming.h"

#include "base/blocks.h"
#include "base/file.h"
#include "base/thread.h"
#include "runtime/recorder.h"
#include "runtime/signal_stack.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 5000, TICK_MILLISECONDS = 50 };
enum reporter_state { IDLE, CAPTURING, ASKED, NAMED, FAILED, STOPPING };

static const int fatal[] = FATAL_SIGNALS;

static struct {
    llscope_session *session;
    llscope_crash_options options;
    struct sigaction previous[NSIG];
    pthread_t thread;
    pid_t pid;
    _Atomic uint32_t state;
    struct crash_record crash;
} reporter;

static void set_state(enum reporter_state state) {
    reporter.state = state;
    futex_wake(&reporter.state);
}

static void *name_crashes(void *unused) {
    this_thread.muted = true;
    blocks_are_left = true;
    void *volatile own_arena = malloc(1);
    free(own_arena);
    for (uint32_t state; (state = reporter.state) != STOPPING;) {
        if (state != ASKED) {
            futex_sleep(&reporter.state, state, 1L << 30);
            continue;
        }
        const struct stack_record *stack = &reporter.crash.stack;
        SCOPED_TEXT struct text text = {0};
        llscope_error *error = session_describe_stack(
            reporter.session,
            (struct stack_view){stack->frames, stack->frame_count, stack->epoch, stack->omitted,
                                stack->complete ? NULL : NOTE_INCOMPLETE},
            &text);
        if (!error && reporter.state == ASKED)
            file_write_all(reporter.options.descriptor, text.bytes, text.length);
        llscope_error_destroy(error);
        if (atomic_compare_exchange_strong(&reporter.state, &state, error ? FAILED : NAMED))
            futex_wake(&reporter.state);
    }
    return unused;
}

static void say(const char *words) {
    file_write_all(reporter.options.descriptor, words, strlen(words));
}

static void say_address(uint64_t value) {
    char digits[20] = {0};
    char *at = digits + sizeof digits - 1;
    do
        *--at = "0123456789abcdef"[value % 16];
    while (value /= 16);
    say("0x");
    say(at);
}

// In the form that `llscope symbolize` reads.
static void say_addresses(const struct stack_record *stack) {
    say("The frames could not be named. Their addresses are:\n");
    for (size_t i = 0; i < stack->frame_count; i++) {
        uint64_t captured = stack->frames[i];
        uint64_t address =
            captured & ADDRESS_INTERRUPTED ? captured ^ ADDRESS_INTERRUPTED : captured - 1;
        struct dl_find_object found;
        if (_dl_find_object((void *)address, &found) == 0) {
            const struct link_map *library = found.dlfo_link_map;
            say(*library->l_name ? library->l_name : program_invocation_name);
            say(" ");
            address -= library->l_addr;
        }
        say_address(address);
        say("\n");
    }
}

static void report(const siginfo_t *info, const ucontext_t *context) {
    uint32_t idle = IDLE;
    // Another thread's crash comes first, and will most likely end the process.
    for (int waited = 0; !atomic_compare_exchange_strong(&reporter.state, &idle, CAPTURING);
         waited += TICK_MILLISECONDS, idle = IDLE) {
        if (waited > 2 * PATIENCE_MILLISECONDS || pthread_equal(pthread_self(), reporter.thread))
            return;
        futex_sleep(&reporter.state, idle, TICK_MILLISECONDS);
    }
    crash_describe(&reporter.crash, info, context);
    say("Crashed with SIG");
    say(sigabbrev_np(info->si_signo));
    if (reporter.crash.has_address) {
        say(" at address ");
        say_address(reporter.crash.address);
    }
    say("\n");
    set_state(ASKED);
    // A forked child has no such thread.
    for (int waited = 0;
         reporter.state == ASKED && waited < PATIENCE_MILLISECONDS && getpid() == reporter.pid;
         waited += TICK_MILLISECONDS)
        futex_sleep(&reporter.state, ASKED, TICK_MILLISECONDS);
    if (atomic_exchange(&reporter.state, CAPTURING) != NAMED)
        say_addresses(&reporter.crash.stack);
    set_state(IDLE);
}

static bool is_default(int number) {
    struct sigaction now;
    return sigaction(number, NULL, &now) == 0 && now.sa_handler == SIG_DFL;
}

static void call_host(struct sigaction host, siginfo_t *info, ucontext_t *context) {
    int number = info->si_signo;
    if (host.sa_flags & (int)SA_RESETHAND)
        signal(number, SIG_DFL);
    // It may leave by longjmp, so it gets the mask that the kernel would have given it.
    sigset_t mask;
    sigset_t ours;
    sigorset(&mask, &context->uc_sigmask, &host.sa_mask);
    if (!(host.sa_flags & SA_NODEFER))
        sigaddset(&mask, number);
    pthread_sigmask(SIG_SETMASK, &mask, &ours);
    if (host.sa_flags & SA_SIGINFO)
        host.sa_sigaction(number, info, context);
    else
        host.sa_handler(number);
    if (!is_default(number))
        pthread_sigmask(SIG_SETMASK, &ours, NULL);
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    int saved = errno;
    struct sigaction host = reporter.previous[number];
    bool handles = host.sa_handler != SIG_DFL && host.sa_handler != SIG_IGN;
    // A fault cannot be ignored, but a signal that was sent can.
    if (host.sa_handler == SIG_IGN && info->si_code <= 0 && number != SIGABRT)
        return;
    if (!handles || !reporter.options.host_first)
        report(info, context);
    if (handles) {
        call_host(host, info, context);
        if (reporter.options.host_first && is_default(number))
            report(info, context);
    } else {
        // Delivered when this handler returns.
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = saved;
}

llscope_error *llscope_crash_handler_add_thread(void) {
    return signal_stack_add() ? NULL : error_from_errno("cannot give the thread a signal stack");
}

llscope_error *llscope_install_crash_handler(llscope_session *session,
                                             const llscope_crash_options *options) {
    REQUIRE(session && session_has_reader(session));
    if (reporter.session)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "the crash handler is installed already");
    TRY(options_read(options, &reporter.options, sizeof reporter.options));
    REQUIRE(reporter.options.descriptor >= 0);
    reporter.options.descriptor += reporter.options.descriptor ? 0 : STDERR_FILENO;
    TRY(llscope_crash_handler_add_thread());
    reporter.state = IDLE;
    if ((errno = thread_start(&reporter.thread, name_crashes, NULL)))
        return error_from_errno("cannot start the thread that names crashes");
    reporter.session = session;
    reporter.pid = getpid();
    struct sigaction action = {.sa_sigaction = on_fatal_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < LENGTH(fatal); i++)
        sigaction(fatal[i], &action, &reporter.previous[fatal[i]]);
    return NULL;
}

void session_remove_crash_handler(const llscope_session *session) {
    if (reporter.session != session)
        return;
    for (size_t i = 0; i < LENGTH(fatal); i++) {
        struct sigaction now;
        if (sigaction(fatal[i], NULL, &now) == 0 && now.sa_sigaction == on_fatal_signal)
            sigaction(fatal[i], &reporter.previous[fatal[i]], NULL);
    }
    set_state(STOPPING);
    if (getpid() == reporter.pid)
        pthread_join(reporter.thread, NULL);
    reporter.session = NULL;
}
