// A function's last instruction, `ret`, becomes a jump. That reaches only 128 MiB, so it leads to a
// link nearby, which leads to llscope_diverted.
#include "arch/aarch64/instructions.h"
#include "arch/arch.h"
#include "runtime/arch.h"
#include "runtime/near_page.h"

#include <link.h>
#include <sys/mman.h>

enum { REACH = 1 << 27 };

void llscope_diverted(void);

// Any call may change x16 and x17.
struct link {
    uint32_t load_x17, load_x16, jump_to_x16, unused;
    struct diversion *diversion;
    void (*target)(void);
};

// Other threads may be running the page's code, so it must stay executable. Those see the old word
// or the new one, since the store is aligned.
static bool write_code(void *at, const void *words, size_t size) {
    void *page = (char *)at - (uintptr_t)at % SYSTEM_PAGE;
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec)
    if (mprotect(page, SYSTEM_PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    for (size_t i = 0; i < size / INSTRUCTION_BYTES; i++)
        ((volatile uint32_t *)at)[i] = instruction_at(words, size, i);
    __builtin___clear_cache(at, (char *)at + size);
    mprotect(page, SYSTEM_PAGE, PROT_READ | PROT_EXEC);
    return true;
}

// Turns an address of code into that of the room between its segment's end and the page's, or 0.
static int find_slack(struct dl_phdr_info *file, size_t size, void *user) {
    (void)size;
    uintptr_t *address = user;
    for (const Elf64_Phdr *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
         segment++) {
        uintptr_t start = file->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || *address - start >= segment->p_memsz)
            continue;
        uintptr_t room = (start + segment->p_memsz + 7) / 8 * 8;
        bool fits = -room % SYSTEM_PAGE >= sizeof(struct link) && room - *address < REACH;
        *address = fits ? room : 0;
        return 1;
    }
    return 0;
}

// Libraries lie close together, and LLVM's is nearly as long as the reach.
static void *find_room(uintptr_t near) {
    void *page = map_page_near(near, REACH);
    return page || !dl_iterate_phdr(find_slack, &near) ? page : (void *)near;
}

bool arch_divert(uint8_t *function, size_t size, struct diversion *diversion) {
    if (size < INSTRUCTION_BYTES ||
        instruction_at(function, size, size / INSTRUCTION_BYTES - 1) != INSTRUCTION_RET)
        return false;
    uint8_t *last = function + size - INSTRUCTION_BYTES;
    const uint32_t load_literal = 0x58000000;
    struct link link = {load_literal | 4 << 5 | 17,
                        load_literal | 5 << 5 | 16,
                        INSTRUCTION_BR(16),
                        0,
                        diversion,
                        llscope_diverted};
    void *room = find_room((uintptr_t)last);
    uint32_t jump = INSTRUCTION_B | (((uintptr_t)room - (uintptr_t)last) >> 2 & 0x3ffffff);
    return room && write_code(room, &link, sizeof link) && write_code(last, &jump, sizeof jump);
}
