// A JIT with no LLVM in it. It maps the code of objects that need no relocating, and registers them
// with gdb's interface. Its arguments are its steps:
//
//   load:FILE, run, withdraw, unmap
//   fork ... exit    a child takes the steps between these, while its parent waits
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct entry {
    struct entry *next, *previous;
    char *object;
    uint64_t size;
};

struct {
    uint32_t version, action;
    struct entry *subject, *first;
} descriptor __asm__("__jit_debug_descriptor") = {1};

void announce(void) __asm__("__jit_debug_register_code");

__attribute__((noinline)) void announce(void) {
    __asm__ volatile("" ::: "memory");
}

enum { ROOM = 1 << 16 };

// Every object goes to the same address.
static char *const code = (char *)0x10000000000;
static long (*entry_point)(void);

static void load(const char *path) {
    struct entry *entry = calloc(1, sizeof *entry);
    FILE *file = fopen(path, "rb");
    if (!entry || !file || !(entry->object = malloc(ROOM)))
        abort();
    entry->size = fread(entry->object, 1, ROOM, file);
    fclose(file);
    const Elf64_Ehdr *header = (Elf64_Ehdr *)entry->object;
    Elf64_Shdr *text = (Elf64_Shdr *)(entry->object + header->e_shoff);
    while (!(text->sh_flags & SHF_EXECINSTR))
        text++;
    if (mmap(code, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
        code)
        abort();
    memcpy(code, entry->object + text->sh_offset, text->sh_size);
    __builtin___clear_cache(code, code + text->sh_size);
    text->sh_addr = (uintptr_t)code;
    entry_point = (long (*)(void))code;
    entry->next = descriptor.first;
    descriptor.first = descriptor.subject = entry;
    descriptor.action = 1;
    announce();
    mprotect(code, ROOM, PROT_READ | PROT_EXEC);
}

static void withdraw(void) {
    if (!descriptor.first)
        abort();
    descriptor.subject = descriptor.first;
    descriptor.first = descriptor.first->next;
    descriptor.action = 2;
    announce();
    free(descriptor.subject->object);
    free(descriptor.subject);
}

int main(int count, char **steps) {
    for (int at = 1; at < count; at++) {
        if (strncmp(steps[at], "load:", strlen("load:")) == 0)
            load(steps[at] + strlen("load:"));
        else if (strcmp(steps[at], "run") == 0)
            printf("%ld\n", entry_point());
        else if (strcmp(steps[at], "withdraw") == 0)
            withdraw();
        else if (strcmp(steps[at], "unmap") == 0)
            munmap(code, ROOM);
        else if (strcmp(steps[at], "exit") == 0)
            return 0;
        else if (strcmp(steps[at], "fork") == 0 && fork())
            for (wait(NULL); strcmp(steps[at], "exit") != 0;)
                at++;
        fflush(stdout);
    }
}
