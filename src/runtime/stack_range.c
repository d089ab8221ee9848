#include "runtime/stack_range.h"

#include "arch/arch.h"
#include "runtime/arch.h"
#include "runtime/unwind.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>

static uintptr_t page_end(uintptr_t address) {
    return (address | (SYSTEM_PAGE - 1)) + 1;
}

// The program's path lies at the very top.
struct stack_range stack_of_new_program(void) {
    const rlim_t most = 1UL << 32;
    const char *path = (const char *)getauxval(AT_EXECFN);
    struct rlimit limit;
    if (!path || getrlimit(RLIMIT_STACK, &limit) != 0)
        return (struct stack_range){0};
    uintptr_t high = page_end((uintptr_t)strchr(path, '\0'));
    return (struct stack_range){high - (limit.rlim_cur < most ? limit.rlim_cur : most), high};
}

struct stack_range stack_asked_for(const pthread_attr_t *attributes) {
    pthread_attr_t usual;
    pthread_attr_init(&usual);
    void *low = NULL;
    size_t given = 0;
    size_t size = 0;
    pthread_attr_getstack(attributes ? attributes : &usual, &low, &given);
    pthread_attr_getstacksize(attributes ? attributes : &usual, &size);
    pthread_attr_destroy(&usual);
    uintptr_t high = (uintptr_t)low + given;
    return (struct stack_range){high - size, high};
}

struct stack_range stack_of_new_thread(struct stack_range asked_for) {
    if (asked_for.high)
        return asked_for;
    if (!arch_thread_stack_end())
        return (struct stack_range){0};
    uintptr_t high = page_end(arch_thread_stack_end());
    uintptr_t low = page_end(high + asked_for.low - 1);
    while (low < high && !kernel_can_read(low))
        low += SYSTEM_PAGE;
    return (struct stack_range){low, high};
}
