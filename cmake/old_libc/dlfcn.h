// Adds glibc 2.35's _dl_find_object to older headers. The layout is that of x86-64 and AArch64.
#ifndef LLSCOPE_OLD_LIBC_DLFCN_H
#define LLSCOPE_OLD_LIBC_DLFCN_H

#include_next <dlfcn.h>

struct dl_find_object {
    unsigned long long dlfo_flags;
    void *dlfo_map_start, *dlfo_map_end;
    struct link_map *dlfo_link_map;
    void *dlfo_eh_frame;
    unsigned long long dlfo_reserved[7];
};

// Weak, because the library that is linked with lacks it, and only the one that is loaded has it.
__BEGIN_DECLS
__attribute__((weak, visibility("default"))) int _dl_find_object(void *, struct dl_find_object *);
__END_DECLS

#endif
