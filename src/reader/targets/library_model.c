#include "reader/targets/library_model.h"

#include "base/text.h"

static const char *const functions[] = {
    [MODEL_HARMLESS] =
        "free printf fprintf dprintf sprintf snprintf vprintf vfprintf vsprintf vsnprintf "
        "__printf_chk __fprintf_chk __sprintf_chk __snprintf_chk puts fputs putc fputc putchar "
        "perror fwrite write pwrite pwrite64 fflush fclose fopen fopen64 open open64 close strlen "
        "strnlen strcmp strncmp strcasecmp strncasecmp strcoll strspn strcspn memcmp bcmp atoi "
        "atol atoll atof getenv strerror strftime remove rename unlink access time clock "
        "clock_gettime gettimeofday frexp modf __assert_fail munmap usleep nanosleep "
        "pthread_mutex_init pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock "
        "pthread_mutex_destroy pthread_cond_wait pthread_cond_signal pthread_cond_broadcast "
        "setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk "
        "__cxa_guard_acquire __cxa_guard_release __cxa_guard_abort __cxa_pure_virtual",
    [MODEL_ALLOCATES] = "malloc calloc aligned_alloc memalign valloc strdup strndup",
    [MODEL_REALLOCATES] = "realloc reallocarray",
    [MODEL_COPIES] = "memcpy memmove __memcpy_chk __memmove_chk",
    [MODEL_RETURNS_FIRST] = "memset __memset_chk strcpy strncpy strcat strncat",
    [MODEL_SEARCHES] = "strchr strrchr strstr strpbrk memchr memrchr stpcpy __dynamic_cast",
    [MODEL_PARSES] = "strtol strtoul strtoll strtoull strtod strtof strtold",
    [MODEL_READS_INTO_FIRST] = "fread fgets",
    [MODEL_READS_INTO_SECOND] = "read pread pread64 recv",
};

enum library_model library_model_of(const char *symbol) {
    if (starts_with(symbol, "_Znw") || starts_with(symbol, "_Zna"))
        return MODEL_ALLOCATES;
    if (starts_with(symbol, "_ZdlPv") || starts_with(symbol, "_ZdaPv"))
        return MODEL_HARMLESS;
    for (size_t model = MODEL_HARMLESS; model < LENGTH(functions); model++)
        if (is_one_of(symbol, functions[model]))
            return (enum library_model)model;
    return MODEL_UNKNOWN;
}

bool library_is_allocator(const char *symbol) {
    enum library_model model = library_model_of(symbol);
    return model == MODEL_ALLOCATES || model == MODEL_REALLOCATES || equal(symbol, "free") ||
           starts_with(symbol, "_Zd");
}
