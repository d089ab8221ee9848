#include "runtime/near_page.h"

#include "arch/arch.h"

#include <stddef.h>
#include <sys/mman.h>

// Without a wish, it takes the kernel's choice.
static uint8_t *try_page(uintptr_t wish, uintptr_t address, uintptr_t reach) {
    uint8_t *page =
        mmap((void *)(wish / SYSTEM_PAGE * SYSTEM_PAGE), SYSTEM_PAGE, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | (wish ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    if (page == MAP_FAILED)
        return NULL;
    if ((uintptr_t)page - address + reach < 2 * reach - SYSTEM_PAGE)
        return page;
    munmap(page, SYSTEM_PAGE);
    return NULL;
}

// Downwards, since a program's heap grows up from it, and its stack down towards the libraries.
uint8_t *map_page_near(uintptr_t address, uintptr_t reach) {
    enum { STEP = 1 << 20 };
    uint8_t *page = try_page(0, address, reach);
    for (uintptr_t below = STEP; !page && below < reach && below + STEP <= address; below += STEP)
        page = try_page(address - below, address, reach);
    return page;
}
