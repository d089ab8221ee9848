#include "runtime/signal_stack.h"

#include "runtime/capture.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

enum { SIGNAL_STACK_BYTES = 128 << 10 };

static pthread_key_t stack_key;
static int key_error;

static void remove_stack(void *stack) {
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_sp == stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(stack, SIGNAL_STACK_BYTES);
}

static void make_key(void) {
    key_error = pthread_key_create(&stack_key, remove_stack);
}

bool signal_stack_add(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    stack_t stack;
    if ((errno = key_error) || sigaltstack(NULL, &stack) != 0)
        return false;
    if (!(stack.ss_flags & SS_DISABLE))
        return true;
    stack = (stack_t){pthread_getspecific(stack_key), .ss_size = SIGNAL_STACK_BYTES};
    if (!stack.ss_sp)
        stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    return stack.ss_sp != MAP_FAILED && !(errno = pthread_setspecific(stack_key, stack.ss_sp)) &&
           sigaltstack(&stack, NULL) == 0;
}

void crash_describe(struct crash_record *crash, const siginfo_t *info, const ucontext_t *context) {
    crash->signal = info->si_signo;
    crash->has_address = info->si_code > 0 && info->si_code != SI_KERNEL &&
                         (info->si_signo == SIGSEGV || info->si_signo == SIGBUS);
    crash->address = (uintptr_t)info->si_addr;
    struct unwind_cursor cursor;
    unwind_from_context(&cursor, context);
    capture_stack(&crash->stack, &cursor);
}
