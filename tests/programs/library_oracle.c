// Calls a function with random strings, and prints the bytes that the call has to touch. It finds
// those with plain loops, before the call and without its result. It is built without llscope.
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PAGE = 4096, LONGEST = 70, NONE = -1 };

typedef long call(void *a, void *b, size_t n, size_t m, int c, int fd, FILE *stream);

static unsigned seed;
static const char *name;
static long width; // of a character
static char *a, *b;
static long a_length, b_length, n, m;
static int c;

static long below(long bound) {
    return rand_r(&seed) % bound;
}

static int at(const char *string, long i) {
    return width == 1 ? string[i] : ((const int *)string)[i];
}

static void put(char *string, long i, int value) {
    if (width == 1)
        string[i] = (char)value;
    else
        ((int *)string)[i] = value;
}

// Two of these differ as the cases of a letter do, and a wide one has bytes that are zero.
static int letter(void) {
    return "aabAzZ[{@`"[below(10)] << (width > 1 && below(2) ? 8 : 0);
}

static void expect(const char *kind, const char *string, long first, long count) {
    if (count > 0)
        printf("%s %s %p %ld\n", name, kind, (const void *)(string + first * width), count * width);
}

static long least(long one, long other) {
    return one < other ? one : other;
}

// Half of the strings end where their page does, and the next page is not there.
static char *place(char *page, long length, long room) {
    return page + PAGE - (length + 1 + room + (below(2) ? below(40) : 0)) * width;
}

static void make_strings(char *pages, long room) {
    a_length = below(4) ? below(LONGEST) : below(3);
    b_length = below(2) ? a_length : below(below(2) ? 4 : LONGEST);
    a = place(pages, a_length, room);
    b = place(pages + 2L * PAGE, b_length, 0);
    long shift = below(2) ? 0 : below(LONGEST), alike = below(2) ? LONGEST : below(LONGEST);
    int flips = below(3) ? 0 : 'a' - 'A';
    for (long i = 0; i < a_length; i++)
        put(a, i, letter());
    for (long i = 0; i < b_length; i++)
        put(b, i, i < alike && i + shift < a_length ? at(a, i + shift) ^ flips : letter());
    put(a, a_length, 0);
    put(b, b_length, 0);
    c = below(8) ? letter() : 0;
    n = below(LONGEST + 5);
    m = b_length;
}

static long first_of(const char *string, long count) {
    for (long i = 0; i < count; i++)
        if (at(string, i) == c)
            return i;
    return NONE;
}

static int folded(int value, int folds) {
    return folds ? tolower(value) : value;
}

static void compares(long limit, int stops_at_nul, int folds) {
    long count = 0;
    while (count < limit) {
        int one = at(a, count), other = at(b, count);
        count++;
        if (folded(one, folds) != folded(other, folds) || (stops_at_nul && !one))
            break;
    }
    expect("read", a, 0, count);
    expect("read", b, 0, count);
}

static long end_of_match(long length, int folds) {
    for (long start = 0; start + b_length <= length; start++) {
        long i = 0;
        while (i < b_length && folded(at(a, start + i), folds) == folded(at(b, i), folds))
            i++;
        if (i == b_length)
            return start + i;
    }
    return NONE;
}

static void spans(int while_in_set) {
    long count = 0;
    for (; count < a_length; count++) {
        c = at(a, count);
        if ((first_of(b, b_length) != NONE) != while_in_set)
            break;
    }
    expect("read", a, 0, count + 1);
    expect("read", b, 0, b_length + 1);
}

#define IS(word) (strcmp(family, word) == 0)

static void expect_search(const char *family) {
    long found = NONE;
    if (IS("whole")) {
        expect("read", a, 0, a_length + 1);
    } else if (IS("bounded")) {
        expect("read", a, 0, least(a_length + 1, n));
    } else if (IS("memcmp")) {
        compares(n = least(n, least(a_length, b_length) + 1), 0, 0);
    } else if (IS("strcmp") || IS("strcasecmp")) {
        compares(PAGE, 1, IS("strcasecmp"));
    } else if (IS("strncmp") || IS("strncasecmp")) {
        compares(n, 1, IS("strncasecmp"));
    } else if (IS("memchr")) {
        found = first_of(a, n = least(n, a_length + 1));
        expect("read", a, 0, found == NONE ? n : found + 1);
    } else if (IS("memrchr")) {
        found = n = least(n, a_length + 1);
        while (found > 0 && at(a, --found) != c)
            continue;
        expect("read", a, found, n - found);
    } else if (IS("strchr") || IS("rawmemchr")) {
        c = IS("rawmemchr") ? at(a, below(a_length + 1)) : c;
        found = first_of(a, a_length);
        expect("read", a, 0, (found == NONE ? a_length : found) + 1);
    } else if (IS("strstr") || IS("strcasestr")) {
        found = end_of_match(a_length, IS("strcasestr"));
        expect("read", a, 0, found == NONE ? a_length + 1 : found);
        expect("read", b, 0, b_length + 1);
    } else if (IS("memmem")) {
        found = end_of_match(n = a_length, 0);
        expect("read", a, 0, m > n ? 0 : found == NONE ? n : found);
        expect("read", b, 0, m > n ? 0 : m);
    } else if (IS("strspn") || IS("strcspn")) {
        spans(IS("strspn"));
    } else {
        abort();
    }
}

static void expect_copy(const char *family) {
    if (IS("strcpy")) {
        expect("read", b, 0, b_length + 1);
        expect("write", a, 0, b_length + 1);
    } else if (IS("strncpy")) {
        expect("read", b, 0, least(b_length + 1, n));
        expect("write", a, 0, n);
    } else if (IS("strcat") || IS("strncat")) {
        n = IS("strcat") ? PAGE : n;
        expect("read", a, 0, a_length + 1);
        expect("read", b, 0, least(b_length + 1, n));
        expect("write", a, a_length, least(b_length, n) + 1);
    } else if (IS("memcpy") || IS("memccpy")) {
        n = least(n, b_length + 1);
        long found = IS("memccpy") ? first_of(b, n) : NONE;
        expect("read", b, 0, found == NONE ? n : found + 1);
        expect("write", a, 0, found == NONE ? n : found + 1);
    } else if (IS("memset")) {
        expect("write", a, 0, n);
    } else {
        abort();
    }
}

static void duplicate(const char *family, call *function) {
    n = IS("strdup") ? PAGE : n;
    expect("read", a, 0, least(a_length + 1, n));
    char *copy = (char *)function(a, b, (size_t)n, 0, 0, -1, NULL);
    expect("write", copy, 0, least(a_length, n) + 1);
    free(copy);
}

// A file or a socket has the text of `b`. One call in four fails, and must say why.
static void transfer(const char *family, call *function) {
    int ends[2] = {-1, -1};
    if (IS("recv") || IS("send")) {
        if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) ||
            write(ends[1], b, (size_t)b_length) != b_length)
            abort();
    } else if (pwrite(ends[0] = memfd_create("text", 0), b, (size_t)b_length, 0) != b_length) {
        abort();
    }
    int fails = !below(4), gives = IS("write") || IS("send") || IS("fwrite") || IS("fputs");
    FILE *stream = fdopen(ends[0], gives != fails ? "w" : "r");
    if (!stream)
        abort();
    m = 1 + below(3);
    n = IS("fread") || IS("fwrite") ? 1 + n / m : IS("fgets") ? n + 2 : n;
    c = IS("getdelim") ? letter() : '\n';
    if (!fails && gives)
        expect("read", a, 0, IS("fputs") ? a_length + 1 : IS("fwrite") ? n * m : n);
    else if (!fails && IS("fread"))
        expect("write", a, 0, least(n, b_length / m) * m);
    else if (!fails && IS("fgets"))
        expect("write", a, 0, b_length ? least(n - 1, b_length) + 1 : 0);
    else if (!fails && (IS("read") || IS("recv")))
        expect("write", a, 0, least(n, b_length));
    int of_lines = IS("getline") || IS("getdelim");
    char *line = NULL;
    size_t size = 0;
    errno = 0;
    function(of_lines ? (void *)&line : a, &size, (size_t)n, (size_t)m, c, fails ? -1 : ends[0],
             stream);
    if (fails && errno != EBADF)
        abort();
    long found = first_of(b, b_length);
    if (of_lines && !fails && b_length)
        expect("write", line, 0, (found == NONE ? b_length : found + 1) + 1);
    free(line);
    fclose(stream);
    close(ends[1]);
}

void try_function(const char *its_name, const char *group, const char *family, int its_width,
                  int rounds, call *function) {
    static char *pages;
    if (!pages) {
        pages = mmap(NULL, 4UL * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(pages + PAGE, PAGE, PROT_NONE);
        mprotect(pages + 3L * PAGE, PAGE, PROT_NONE);
    }
    name = its_name;
    width = its_width;
    for (int round = 0; round < rounds; round++) {
        int only_reads = strcmp(group, "search") == 0 || strcmp(group, "duplicate") == 0;
        do
            make_strings(pages, only_reads ? 0 : 2L * LONGEST);
        while (IS("fputs") && !a_length); // which cannot fail
        if (strcmp(group, "duplicate") == 0) {
            duplicate(family, function);
        } else if (strcmp(group, "transfer") == 0) {
            transfer(family, function);
        } else {
            (only_reads ? expect_search : expect_copy)(family);
            function(a, b, (size_t)n, (size_t)m, c, -1, NULL);
        }
    }
    fflush(stdout);
}
