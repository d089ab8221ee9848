// perf's two ways to learn of JIT code: a map of names, and a jitdump file for `perf inject --jit`,
// which turns each function into an ELF file with its unwind table after its code.
#include "jit/expose.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "bridge/dwarf.h"
#include "jit/arch.h"
#include "runtime/cfi.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { JITDUMP_MAGIC = 0x4A695444, JITDUMP_LOAD = 0, JITDUMP_UNWIND = 4 };

struct jitdump_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time, flags;
};

struct jitdump_record {
    uint32_t type, size;
    uint64_t time;
};

// A search table of one entry. Its addresses count from the header's start, except the first.
struct frame_header {
    uint8_t version, encodings[3];
    int32_t frames;
    uint32_t count;
    int32_t code, entry;
};

static pthread_mutex_t files_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    pid_t pid;
    char map_path[32], *dump_path;
    uint64_t functions;
} files;

// The files are opened for each use, since the program may close any descriptor.
static llscope_error *append(const char *path, const struct text *bytes) {
    TRY(text_check(bytes));
    SCOPED_DESCRIPTOR int file = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0 || !file_write_all(file, bytes->bytes, bytes->length))
        return error_from_errno("cannot write %s for perf", path);
    return NULL;
}

static int create(const char *path) {
    unlink(path);
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static llscope_error *create_files(void) {
    const char *folder = secure_getenv("JITDUMPDIR");
    SCOPED_FREE char *absolute = realpath(folder ? folder : ".", NULL);
    free(files.dump_path);
    if (!absolute || asprintf(&files.dump_path, "%s/jit-%d.dump", absolute, getpid()) < 0) {
        files.dump_path = NULL;
        return error_from_errno("cannot use %s for perf", folder ? folder : "the current folder");
    }
    snprintf(files.map_path, sizeof files.map_path, "/tmp/perf-%d.map", getpid());
    SCOPED_DESCRIPTOR int map = create(files.map_path);
    SCOPED_DESCRIPTOR int dump = map < 0 ? -1 : create(files.dump_path);
    struct jitdump_header header = {JITDUMP_MAGIC,      1,         sizeof header, ELF_MACHINE, 0,
                                    (uint32_t)getpid(), clock_ns()};
    // perf finds the file by seeing it mapped as code.
    if (dump < 0 || !file_write_all(dump, &header, sizeof header) ||
        mmap(NULL, sizeof header, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED)
        return error_from_errno("cannot write %s for perf",
                                map < 0 ? files.map_path : files.dump_path);
    files.pid = getpid();
    return NULL;
}

static void add_record(struct text *dump, uint32_t type, const uint64_t *fields, size_t count,
                       const struct text *rest) {
    struct jitdump_record record = {type, (uint32_t)(sizeof record + count * 8 + rest->length),
                                    clock_ns()};
    text_append(dump, &record, sizeof record);
    text_append(dump, fields, count * 8);
    text_append(dump, rest->bytes, rest->length);
    dump->failed |= rest->failed;
}

static void add_entry(struct text *table, const void *head, size_t head_size,
                      struct cfi_span rest) {
    static const char padding[8];
    size_t padded = (sizeof(uint32_t) + head_size + rest.size + 7) / 8 * 8;
    uint32_t length = (uint32_t)(padded - sizeof length);
    text_append(table, &length, sizeof length);
    text_append(table, head, head_size);
    text_append(table, rest.bytes, rest.size);
    text_append(table, padding, length - head_size - rest.size);
}

// The function's own programs, under entries that are written anew for where perf puts them.
static void add_unwind_table(struct text *dump, struct cfi_span eh_frame, const uint8_t *fde,
                             uint64_t code_size) {
    // Version 1, with addresses of 4 bytes that count from where they lie.
    static const uint8_t common[] = {0, 0,   0, 0, 1, 'z', 'R', 0, CIE_FACTORS_AND_RETURN_REGISTER,
                                     1, 0x1b};
    struct cfi_span programs[2];
    if (!cfi_programs(eh_frame, fde, programs))
        return;
    SCOPED_TEXT struct text table = {0};
    int32_t code = -(int32_t)((code_size + 7) / 8 * 8); // from the table's start
    add_entry(&table, common, sizeof common, programs[0]);
    int32_t start = (int32_t)table.length;
    struct __attribute__((packed)) {
        int32_t back_to_common, code, size;
        uint8_t augmentation_size;
    } head = {start + 4, code - (start + 8), (int32_t)code_size, 0};
    add_entry(&table, &head, sizeof head, programs[1]);
    text_append(&table, (const uint64_t[]){0}, sizeof(uint32_t));
    int32_t end = (int32_t)table.length;
    struct frame_header header = {1, {0x1b, 0x03, 0x3b}, -end - 4, 1, code - end, start - end};
    text_append(&table, &header, sizeof header);
    add_record(dump, JITDUMP_UNWIND, (const uint64_t[]){table.length, sizeof header, table.length},
               3, &table);
}

static void add_function(struct text *map, struct text *dump, struct cfi_span eh_frame,
                         const struct map *entries, const struct bridge_linked_symbol *symbol) {
    SCOPED_FREE char *mangled = strndup(symbol->name.bytes, symbol->name.length);
    SCOPED_FREE char *name = mangled ? bridge_demangle(mangled) : NULL;
    dump->failed |= !name;
    if (!name)
        return;
    for (char *at = name; (at = strchr(at, '\n'));)
        *at = ' ';
    text_printf(map, "%lx %lx %s\n", symbol->address, symbol->size, name);
    add_unwind_table(dump, eh_frame, map_get_pointer(entries, symbol->address), symbol->size);
    SCOPED_TEXT struct text rest = {0};
    text_append(&rest, name, strlen(name) + 1);
    text_append(&rest, (const void *)symbol->address, symbol->size);
    add_record(dump, JITDUMP_LOAD,
               (const uint64_t[]){PAIR_KEY(gettid(), (uint32_t)getpid()), symbol->address,
                                  symbol->address, symbol->size, files.functions++},
               5, &rest);
}

static llscope_error *add_object(const struct bridge_linked_object *object) {
    if (files.pid != getpid())
        TRY(create_files());
    SCOPED_MAP struct map entries = {0};
    struct fde_range range;
    struct cfi_span eh_frame = {(const uint8_t *)object->eh_frame, object->eh_frame_size};
    for (const uint8_t *at = eh_frame.bytes; cfi_next_fde(eh_frame, &at, &range);)
        if (range.start)
            TRY(map_put(&entries, range.start, KEY(range.fde)));
    SCOPED_TEXT struct text map = {0};
    SCOPED_TEXT struct text dump = {0};
    for (size_t i = 0; i < object->symbol_count; i++)
        if (object->symbols[i].code && !object->symbols[i].external)
            add_function(&map, &dump, eh_frame, &entries, &object->symbols[i]);
    TRY(append(files.map_path, &map));
    return append(files.dump_path, &dump);
}

llscope_error *perf_register(const struct bridge_linked_object *object) {
    pthread_mutex_lock(&files_lock);
    llscope_error *error = add_object(object);
    pthread_mutex_unlock(&files_lock);
    return error;
}

llscope_error *perf_start(void) {
    return perf_register(&(struct bridge_linked_object){0});
}
