// A function's last instruction, `ret`, becomes a jump that spills into the padding after it. That
// reaches only 2 GiB, so it leads to a page nearby, which leads to llscope_diverted.
#include "arch/arch.h"
#include "runtime/arch.h"
#include "runtime/near_page.h"

#include <string.h>
#include <sys/mman.h>

enum { RET = 0xc3, JUMP = 0xe9, JUMP_BYTES = 5, FUNCTION_ALIGNMENT = 16, REACH = 1 << 30 };

void llscope_diverted(void);

// Assemblers and linkers fill the bytes before the next function with int3 or with long nops.
static bool is_padding(const uint8_t *at, const uint8_t *end) {
    while (at < end && (*at == 0x66 || *at == 0x2e))
        at++;
    if (at + 1 < end && at[0] == 0x0f && at[1] == 0x1f)
        return end - at <= 8 || is_padding(at + 8, end);
    while (at < end && (*at == 0xcc || *at == 0x90))
        at++;
    return at == end;
}

static bool write_link(uint8_t *page, struct diversion *diversion) {
    struct __attribute__((packed)) {
        uint8_t push_and_load_r11[4];
        struct diversion *diversion;
        uint8_t jump_through_next_word[6];
        void (*target)(void);
    } link = {{0x41, 0x53, 0x49, 0xbb}, diversion, {0xff, 0x25}, llscope_diverted};
    memcpy(page, &link, sizeof link);
    return mprotect(page, SYSTEM_PAGE, PROT_READ | PROT_EXEC) == 0;
}

bool arch_divert(uint8_t *function, size_t size, struct diversion *diversion) {
    uint8_t *last = function + size - 1;
    const uint8_t *next = last + FUNCTION_ALIGNMENT - (uintptr_t)last % FUNCTION_ALIGNMENT;
    if (!size || (uintptr_t)function % FUNCTION_ALIGNMENT || *last != RET ||
        last + JUMP_BYTES > next || !is_padding(last + 1, next))
        return false;
    uint8_t *page = map_page_near((uintptr_t)last, REACH);
    uint8_t *code_page = last - (uintptr_t)last % SYSTEM_PAGE;
    // Other threads may be running the page's code, so it must stay executable.
    if (!page || !write_link(page, diversion) ||
        // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec)
        mprotect(code_page, SYSTEM_PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        if (page)
            munmap(page, SYSTEM_PAGE);
        return false;
    }
    int32_t distance = (int32_t)(page - (last + JUMP_BYTES));
    memcpy(last + 1, &distance, sizeof distance);
    __atomic_store_n(last, JUMP, __ATOMIC_SEQ_CST);
    mprotect(code_page, SYSTEM_PAGE, PROT_READ | PROT_EXEC);
    return true;
}
