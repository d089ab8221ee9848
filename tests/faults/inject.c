#include "inject.h"

#include "base/text.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <regex.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

static _Atomic enum fault_kind armed;
static _Atomic long countdown;
static bool is_lasting;
static void *place[12];
static int place_depth;

_Thread_local bool inject_spares;

void inject_start(enum fault_kind kind, long number, bool lasting) {
    countdown = number;
    is_lasting = lasting;
    armed = kind;
}

long inject_remaining(void) {
    return countdown;
}

bool inject_stop(void) {
    armed = NO_FAULT;
    return countdown < 0;
}

void inject_print_place(void) {
    backtrace_symbols_fd(place, place_depth, STDERR_FILENO);
}

static bool fails(enum fault_kind kind) {
    if (kind != armed || inject_spares)
        return false;
    long left = countdown--;
    if (left > 0 || (left < 0 && !is_lasting))
        return false;
    if (!left)
        place_depth = backtrace(place, LENGTH(place));
    errno = kind == WRITES ? ENOSPC : ENOMEM;
    return true;
}

// The blocks that the library holds, in lists by their addresses. The bridge allocates some that
// the library frees, so a count would not do.
enum { LISTS = 1 << 12 };
static struct held {
    struct held *next;
    const void *block;
} *lists[LISTS];
static size_t held_count;
static pthread_mutex_t held_lock = PTHREAD_MUTEX_INITIALIZER;

void real_free(void *block) __asm__("__real_free");
void tracked_free(void *block) __asm__("__wrap_free");

static struct held **list_of(const void *block) {
    return &lists[(uintptr_t)block / 16 % LISTS];
}

static void *hold(void *block) {
    struct held *held = block ? malloc(sizeof *held) : NULL;
    if (!held)
        return block;
    pthread_mutex_lock(&held_lock);
    *held = (struct held){*list_of(block), block};
    *list_of(block) = held;
    held_count++;
    pthread_mutex_unlock(&held_lock);
    return block;
}

static void let_go(const void *block) {
    pthread_mutex_lock(&held_lock);
    struct held **link = list_of(block);
    while (*link && (*link)->block != block)
        link = &(*link)->next;
    struct held *found = *link;
    if (found) {
        *link = found->next;
        held_count--;
    }
    pthread_mutex_unlock(&held_lock);
    real_free(found);
}

void tracked_free(void *block) {
    let_go(block);
    real_free(block);
}

size_t inject_held(void) {
    size_t count = held_count;
    for (int descriptor = 0; descriptor < 32; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

#define FAULTY(kind, type, name, parameters, failure, call)                                        \
    type faulty_##name parameters {                                                                \
        return fails(kind) ? (failure) : (call);                                                   \
    }
#define ALLOCATES(name, parameters, arguments)                                                     \
    FAULTY(OWN_MEMORY, void *, name, parameters, NULL, hold(name arguments))
#define NEEDS_MEMORY(type, name, parameters, arguments, failure)                                   \
    FAULTY(OWN_MEMORY, type, name, parameters, failure, name arguments)
#define WRITES_BY(type, name, parameters, arguments)                                               \
    FAULTY(WRITES, type, name, parameters, -1, name arguments)
#define ZSTD_NO_MEMORY ((size_t)-ZSTD_error_memory_allocation)

// clang-format off
ALLOCATES(malloc, (size_t size), (size))
// The tree of JIT code's addresses keeps its nodes for good. Under an emulator, every trial's code
// lies at new addresses.
enum { TREE_NODE_BYTES = 16 << 10 };
FAULTY(OWN_MEMORY, void *, calloc, (size_t count, size_t size), NULL,
       count == 1 && size == TREE_NODE_BYTES ? calloc(count, size) : hold(calloc(count, size)))
ALLOCATES(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALLOCATES(strdup, (const char *string), (string))
ALLOCATES(strndup, (const char *string, size_t size), (string, size))
ALLOCATES(realpath, (const char *path, char *none), (path, none))
NEEDS_MEMORY(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
             (at, size, access, flags, file, offset), MAP_FAILED)
NEEDS_MEMORY(FILE *, open_memstream, (char **bytes, size_t *size), (bytes, size), NULL)
NEEDS_MEMORY(FILE *, fdopen, (int file, const char *mode), (file, mode), NULL)
NEEDS_MEMORY(int, regcomp, (regex_t *made, const char *pattern, int flags), (made, pattern, flags),
             REG_ESPACE)
NEEDS_MEMORY(int, pthread_create,
             (pthread_t *made, const pthread_attr_t *how, void *(*start)(void *), void *user),
             (made, how, start, user), ENOMEM)
NEEDS_MEMORY(ZSTD_CCtx *, ZSTD_createCCtx, (void), (), NULL)
NEEDS_MEMORY(size_t, ZSTD_compress, (void *to, size_t room, const void *from, size_t size, int level),
             (to, room, from, size, level), ZSTD_NO_MEMORY)
NEEDS_MEMORY(size_t, ZSTD_compress2,
             (ZSTD_CCtx *context, void *to, size_t room, const void *from, size_t size),
             (context, to, room, from, size), ZSTD_NO_MEMORY)
NEEDS_MEMORY(size_t, ZSTD_decompress, (void *to, size_t room, const void *from, size_t size),
             (to, room, from, size), ZSTD_NO_MEMORY)
NEEDS_MEMORY(int, deflateInit2_,
             (z_stream *stream, int level, int method, int bits, int memory, int strategy,
              const char *version, int size),
             (stream, level, method, bits, memory, strategy, version, size), Z_MEM_ERROR)
WRITES_BY(ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, size))
WRITES_BY(ssize_t, pwrite, (int file, const void *bytes, size_t size, off_t offset),
          (file, bytes, size, offset))
WRITES_BY(int, fsync, (int file), (file))
WRITES_BY(int, fflush, (FILE *stream), (stream))
WRITES_BY(int, ftruncate, (int file, off_t size), (file, size))
WRITES_BY(int, link, (const char *from, const char *to), (from, to))
WRITES_BY(int, rename, (const char *from, const char *to), (from, to))
WRITES_BY(int, linkat, (int from_folder, const char *from, int to_folder, const char *to, int flags),
          (from_folder, from, to_folder, to, flags))
// clang-format on

void *faulty_realloc(void *block, size_t size) {
    if (fails(OWN_MEMORY))
        return NULL;
    let_go(block);
    return hold(realloc(block, size));
}

int faulty_vasprintf(char **made, const char *format, va_list arguments) {
    int length = fails(OWN_MEMORY) ? -1 : vasprintf(made, format, arguments);
    if (length >= 0)
        hold(*made);
    return length;
}

int faulty_asprintf(char **made, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = faulty_vasprintf(made, format, arguments);
    va_end(arguments);
    return length;
}

static sqlite3_mem_methods usual;

static void *malloc_for_sqlite(int size) {
    return fails(SQLITE_MEMORY) ? NULL : usual.xMalloc(size);
}

static void *realloc_for_sqlite(void *block, int size) {
    return fails(SQLITE_MEMORY) ? NULL : usual.xRealloc(block, size);
}

void inject_install(void) {
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &usual);
    sqlite3_mem_methods faulty = usual;
    faulty.xMalloc = malloc_for_sqlite;
    faulty.xRealloc = realloc_for_sqlite;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &faulty);
    sqlite3_initialize();
}

static ssize_t write_to_text(void *text, const char *bytes, size_t size) {
    if (fails(WRITES))
        return 0;
    bool spared = inject_spares;
    inject_spares = true;
    text_append(text, bytes, size);
    inject_spares = spared;
    return (ssize_t)size;
}

FILE *inject_stream(void *text) {
    static char buffer[256];
    FILE *stream = fopencookie(text, "w", (cookie_io_functions_t){.write = write_to_text});
    if (stream)
        setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    return stream;
}
