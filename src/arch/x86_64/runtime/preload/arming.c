#include "runtime/preload/arming.h"

#include "arch/arch.h"
#include "arch/x86_64/runtime/preload/bypassed.h"
#include "runtime/arch.h"
#include "runtime/recorder.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// An executable segment whose probes are armed. It is kept in a mapping of its own.
struct armed_code {
    struct armed_code *_Atomic next;
    size_t mapped_bytes;
    uint8_t *start, *end;
    int protection;
    const struct built_unit *unit; // any one of its file's
    uint64_t identity;
    bool has_unknown_units; // the reader may yet number those
    size_t count;
    struct {
        uint32_t offset, bypass;
    } probes[];
};

static struct armed_code *_Atomic all_code;

// A system that forbids writable code still lets a process write to its own, as a debugger would.
struct code_writer {
    const struct armed_code *code;
    int memory; // -1 while the code is writable
};

static int protect(const struct armed_code *code, int protection) {
    uint8_t *page = code->start - (uintptr_t)code->start % SYSTEM_PAGE;
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec)
    return mprotect(page, (size_t)(code->end - page), protection);
}

// Other threads may be running the code, so it must stay executable.
static bool begin_writing(const struct armed_code *code, struct code_writer *writer) {
    *writer = (struct code_writer){code, -1};
    return protect(code, code->protection | PROT_WRITE) == 0 ||
           (writer->memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC)) >= 0;
}

static inline bool write_code(struct code_writer writer, uint8_t *at, const void *bytes,
                              size_t size) {
    if (writer.memory >= 0)
        return pwrite(writer.memory, bytes, size, (off_t)at) == (ssize_t)size;
    __builtin_memcpy(at, bytes, size);
    atomic_thread_fence(memory_order_release);
    return true;
}

static void end_writing(struct code_writer writer) {
    if (writer.memory >= 0)
        close(writer.memory);
    else
        protect(writer.code, writer.code->protection);
}

static bool has_unit_at(const struct dl_phdr_info *file, uintptr_t address) {
    for (const Elf64_Phdr *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
         segment++) {
        uint64_t offset = address - file->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && offset < segment->p_memsz &&
            offset + sizeof(struct built_unit) <= segment->p_memsz)
            return address % alignof(struct built_unit) == 0;
    }
    return false;
}

// NULL unless the bytes are a probe of a unit that is to be counted.
static const struct unit_numbers *numbers_of(const struct dl_phdr_info *file,
                                             struct armed_code *code,
                                             const struct bypassed_probe *probe) {
    uint64_t identity =
        has_unit_at(file, probe->unit) ? ((const struct built_unit *)probe->unit)->identity : 0;
    const struct unit_numbers *numbers =
        identity ? arena_built_unit(recorder_arena, identity) : NULL;
    bool is_known = numbers && numbers->identity == identity;
    code->has_unknown_units |= numbers && !is_known;
    return is_known && (numbers->gates & GATE_COUNTS) ? numbers : NULL;
}

static void give_trampolines(struct built_unit *unit) {
    unit->enter = llscope_enter_0;
    unit->miss = llscope_miss_0;
}

static bool arm_probes(const struct dl_phdr_info *file, struct armed_code *code) {
    struct code_writer writer;
    if (!begin_writing(code, &writer))
        return false;
    bool is_written = true;
    code->has_unknown_units = false;
    struct bypassed_probe probe;
    for (uint8_t *at = code->start; is_written && bypassed_find(at, code->end, &probe);) {
        const struct unit_numbers *numbers = numbers_of(file, code, &probe);
        at = probe.start + (numbers ? ARMED_BYTES : 1);
        if (numbers && probe.has_breakpoint)
            recorder_admit(BLIND_BREAKPOINT);
        if (!numbers || probe.has_breakpoint)
            continue;
        give_trampolines((struct built_unit *)probe.unit);
        uint8_t armed[ARMED_BYTES];
        bypassed_arm(&probe, recorder_thread_offset(),
                     numbers->counter_base * (uint32_t)sizeof(uint64_t), armed);
        code->probes[code->count].offset = (uint32_t)(probe.start - code->start);
        code->probes[code->count++].bypass = probe.bypass;
        is_written = write_code(writer, probe.start + PROBE_HEAD_BYTES, armed + PROBE_HEAD_BYTES,
                                ARMED_BYTES - PROBE_HEAD_BYTES) &&
                     write_code(writer, probe.start, armed, PROBE_HEAD_BYTES);
    }
    end_writing(writer);
    return is_written;
}

static bool arm_segment(const struct dl_phdr_info *file, const Elf64_Phdr *segment,
                        const struct built_unit *unit) {
    struct armed_code *code = NULL;
    size_t bytes = sizeof *code + segment->p_filesz / ARMED_BYTES * sizeof *code->probes;
    code = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                -1, 0);
    if (code == MAP_FAILED)
        return false;
    uint8_t *start = (uint8_t *)(file->dlpi_addr + segment->p_vaddr);
    *code = (struct armed_code){all_code,
                                bytes,
                                start,
                                start + segment->p_filesz,
                                PROT_READ | PROT_EXEC | (segment->p_flags & PF_W ? PROT_WRITE : 0),
                                unit,
                                unit->identity};
    all_code = code;
    return arm_probes(file, code);
}

// A file that has been loaded again at the same address has its first contents.
static bool is_loaded(const struct armed_code *code) {
    struct dl_find_object of_code, of_unit;
    return _dl_find_object(code->start, &of_code) == 0 &&
           _dl_find_object((void *)code->unit, &of_unit) == 0 &&
           of_code.dlfo_link_map == of_unit.dlfo_link_map &&
           code->unit->identity == code->identity && code->unit->enter;
}

static void forget_unloaded_code(void) {
    for (struct armed_code *_Atomic *link = &all_code; *link;) {
        struct armed_code *code = *link;
        if (is_loaded(code)) {
            link = &code->next;
        } else {
            *link = code->next;
            munmap(code, code->mapped_bytes);
        }
    }
}

static int arm_if_it_holds(struct dl_phdr_info *file, size_t size, void *unit) {
    (void)size;
    if (!has_unit_at(file, (uintptr_t)unit))
        return 0;
    bool is_armed = false;
    for (struct armed_code *code = all_code; code; code = code->next) {
        if (!has_unit_at(file, (uintptr_t)code->unit))
            continue;
        is_armed = true;
        if (code->has_unknown_units && !arm_probes(file, code))
            return -1;
    }
    if (is_armed)
        return 1;
    give_trampolines(unit);
    for (const Elf64_Phdr *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            !arm_segment(file, segment, unit))
            return -1;
    return 1;
}

bool arming_arm_file(struct built_unit *unit) {
    if (unit->enter)
        return true;
    forget_unloaded_code();
    return dl_iterate_phdr(arm_if_it_holds, unit) > 0;
}

void arming_undo(void) {
    for (struct armed_code *code = all_code; code; code = code->next) {
        struct code_writer writer;
        if (!code->count || !is_loaded(code) || !begin_writing(code, &writer))
            continue;
        for (size_t i = 0; i < code->count; i++)
            write_code(writer, code->start + code->probes[i].offset, &code->probes[i].bypass,
                       PROBE_HEAD_BYTES);
        code->count = 0;
        end_writing(writer);
    }
}
