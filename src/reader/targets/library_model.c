#include "reader/targets/library_model.h"

#include "base/text.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const char *const functions[] = {
    [MODEL_COMPARES] = "qsort bsearch lfind lsearch tsearch tfind tdelete",
    [MODEL_DEFERS] =
        "pthread_create thrd_create pthread_join pthread_key_create pthread_setspecific "
        "pthread_atfork signal __sysv_signal sigaction sigaltstack setvbuf setbuf xTaskCreate "
        "xTaskCreateStatic osThreadNew __cxa_begin_catch _Unwind_Resume",
    [MODEL_RUNS_AT_EXIT] = "atexit on_exit at_quick_exit __cxa_atexit __cxa_thread_atexit",
    [MODEL_EXITS] = "exit quick_exit",
    [MODEL_SCANS] = "scanf fscanf sscanf vscanf vfscanf vsscanf _ZNSi10_M_extractIPvEERSiRT_",
    [MODEL_HARMLESS] =
        "free puts fputs putc fputc putchar perror fflush fclose fopen fopen64 open open64 close "
        "getc fgetc getc_unlocked ungetc feof ferror clearerr fileno fseek fseeko fseeko64 ftell "
        "ftello ftello64 rewind flockfile funlockfile stat stat64 fstat fstat64 lstat lstat64 "
        "pipe strlen strnlen strcmp strncmp strcasecmp strncasecmp strcoll strspn strcspn memcmp "
        "bcmp atoi atol atoll atof getenv strerror strftime remove rename unlink access time clock "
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
    [MODEL_WRITES_FIRST] = "fwrite",
    [MODEL_WRITES_SECOND] = "write pwrite pwrite64 send",
    [MODEL_PRINTS] = "printf fprintf dprintf sprintf snprintf __printf_chk __fprintf_chk "
                     "__sprintf_chk __snprintf_chk",
    [MODEL_PRINTS_LIST] = "vprintf vfprintf vsprintf vsnprintf",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

enum library_model library_model_of(const char *symbol) {
    if (starts_with(symbol, "_Znw") || starts_with(symbol, "_Zna"))
        return MODEL_ALLOCATES;
    if (starts_with(symbol, "_ZdlPv") || starts_with(symbol, "_ZdaPv"))
        return MODEL_HARMLESS;
    // glibc's headers rename some functions for each standard.
    if (starts_with(symbol, "__isoc99_") || starts_with(symbol, "__isoc23_"))
        symbol += strlen("__isoc99_");
    for (size_t model = MODEL_UNKNOWN + 1; model < LENGTH(functions); model++)
        if (is_one_of(symbol, functions[model]))
            return (enum library_model)model;
    return MODEL_UNKNOWN;
}

bool library_is_allocator(const char *symbol) {
    enum library_model model = library_model_of(symbol);
    return model == MODEL_ALLOCATES || model == MODEL_REALLOCATES || equal(symbol, "free") ||
           starts_with(symbol, "_Zd");
}

bool library_looks_up_symbols(const char *symbol) {
    return is_one_of(symbol, "dlsym dlvsym");
}
