/* From an address in an ELF file to its function, its line and the calls inlined there.
 *
 * Addresses are the file's own, as objdump shows them: subtract the load bias from a process's. One
 * binary must not be used by two threads at once. Its strings live until it is closed. Unknown
 * strings are NULL, and unknown lines and columns 0. A callback returns nonzero to stop, and must
 * not use the binary. */
#ifndef LLSCOPE_SYMBOLIZE_H
#define LLSCOPE_SYMBOLIZE_H

#include "llscope/error.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct llscope_binary llscope_binary;

typedef struct llscope_binary_options {
    size_t size;
    /* Where separate debug files lie, ended by NULL. The default is /usr/lib/debug. */
    const char *const *debug_folders;
    const char *dwp; /* the package of split DWARF; the default is the binary's path + ".dwp" */
    uint64_t keep_mangled; /* nonzero: a frame's `function` is not demangled */
} llscope_binary_options;

/* `options` may be NULL. A file without debug info is no error. The file must not change while it
 * is open. */
LLSCOPE_API llscope_error *llscope_binary_open(const char *path,
                                               const llscope_binary_options *options,
                                               llscope_binary **binary);

/* Accepts NULL. */
LLSCOPE_API void llscope_binary_close(llscope_binary *binary);

/* 4 or 8. */
LLSCOPE_API uint32_t llscope_binary_pointer_bytes(const llscope_binary *binary);

typedef struct llscope_binary_frame {
    size_t size;          /* of this struct, which later versions may extend */
    const char *function; /* the best name that the debug info or a symbol gives, demangled */
    const char *linkage_name, *short_name; /* as the debug info has them */
    const char *file;
    const char *relative_file; /* without the folder that it was compiled in */
    uint32_t line, column, discriminator;
    uint32_t inlined; /* nonzero: inlined into the next frame */
} llscope_binary_frame;

typedef int (*llscope_binary_frame_callback)(void *user, const llscope_binary_frame *frame);

/* Innermost first. There is always a frame, though nothing about it may be known. For a return
 * address, pass one less. */
LLSCOPE_API llscope_error *llscope_binary_frames(llscope_binary *binary, uint64_t address,
                                                 llscope_binary_frame_callback callback,
                                                 void *user);

/* Where a frame's function is declared, and where this copy of it starts. Unknown parts are 0. Set
 * `size` before asking. */
typedef struct llscope_function_start {
    size_t size;
    const char *file, *relative_file;
    uint32_t line, has_address;
    uint64_t address;
} llscope_function_start;

/* Only during the callback that was given `frame`, and not for a copy of it. */
LLSCOPE_API llscope_error *llscope_binary_frame_start(const llscope_binary_frame *frame,
                                                      llscope_function_start *start);

/* The last symbol at or before an address. Set `size` before asking. */
typedef struct llscope_symbol_info {
    size_t size;
    const char *name; /* mangled */
    uint64_t start;
    uint64_t bytes;        /* 0 when not known. The address may lie beyond them. */
    const char *file;      /* of a local symbol, where the symbol table names one */
    uint32_t line;         /* of a global's declaration */
    uint32_t same_section; /* nonzero: the symbol and the address are in one section */
} llscope_symbol_info;

/* From the symbol table alone. */
LLSCOPE_API llscope_error *llscope_binary_symbol(llscope_binary *binary, uint64_t address,
                                                 llscope_symbol_info *info);

/* The same, with the file and line at which the debug info declares the global that is there. */
LLSCOPE_API llscope_error *llscope_binary_global(llscope_binary *binary, uint64_t address,
                                                 llscope_symbol_info *info);

typedef struct llscope_binary_local {
    size_t size; /* of this struct, which later versions may extend */
    const char *function, *name, *file;
    uint32_t line;
    uint32_t has_offset, has_bytes, has_tag_offset;
    int64_t offset; /* from the frame's base */
    uint64_t bytes;
    uint64_t tag_offset; /* HWASan's */
} llscope_binary_local;

typedef int (*llscope_binary_local_callback)(void *user, const llscope_binary_local *local);

/* The parameters and variables of the innermost function at the address, and of those inlined into
 * it. They need -g. */
LLSCOPE_API llscope_error *llscope_binary_locals(llscope_binary *binary, uint64_t address,
                                                 llscope_binary_local_callback callback,
                                                 void *user);

#ifdef __cplusplus
}
#endif
#endif
