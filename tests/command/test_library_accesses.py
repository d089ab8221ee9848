"""The bytes that calls of the C library touch, against a program that finds them with plain loops."""

import collections
import json
import os
import re

from needs import compiles
from support import LEVELS, LLSCOPE, ROOT, CommandTest, InABuild, InAJit

ROUNDS = 40 * int(os.environ.get("LLSCOPE_SEEDS", 1))

# By the oracle's group and family: the functions, and their arguments. ROOM is an argument that only
# the fortified form has.
# conda-forge's C library is too old for it.
MEMCMPEQ = "__memcmpeq" * compiles("#include <string.h>\nvoid *address = __memcmpeq;")
CALLS = {
    "search": [
        ("whole", "strlen wcslen", "a"), ("whole", "strrchr rindex wcsrchr", "a, c"),
        ("bounded", "strnlen wcsnlen", "a, n"),
        ("memcmp", f"memcmp bcmp {MEMCMPEQ} wmemcmp", "a, b, n"),
        ("strcmp", "strcmp wcscmp", "a, b"), ("strncmp", "strncmp wcsncmp", "a, b, n"),
        ("strcasecmp", "strcasecmp", "a, b"), ("strncasecmp", "strncasecmp", "a, b, n"),
        ("memchr", "memchr wmemchr", "a, c, n"), ("memrchr", "memrchr", "a, c, n"),
        ("rawmemchr", "rawmemchr", "a, c"), ("strchr", "strchr index wcschr strchrnul wcschrnul", "a, c"),
        ("strstr", "strstr wcsstr", "a, b"), ("strcasestr", "strcasestr", "a, b"), ("memmem", "memmem", "a, n, b, m"),
        ("strspn", "strspn wcsspn", "a, b"), ("strcspn", "strcspn wcscspn strpbrk wcspbrk", "a, b")],
    "copy": [
        ("strcpy", "strcpy stpcpy wcscpy wcpcpy", "a, b, ROOM"),
        ("strncpy", "strncpy stpncpy wcsncpy wcpncpy", "a, b, n, ROOM"),
        ("strcat", "strcat wcscat", "a, b, ROOM"), ("strncat", "strncat wcsncat", "a, b, n, ROOM"),
        ("memcpy", "mempcpy wmempcpy wmemcpy wmemmove", "a, b, n, ROOM"), ("memcpy", "bcopy", "b, a, n"),
        ("memccpy", "memccpy", "a, b, c, n"),
        ("memset", "bzero", "a, n"), ("memset", "explicit_bzero", "a, n, ROOM"), ("memset", "wmemset", "a, c, n, ROOM")],
    "duplicate": [("strdup", "strdup wcsdup", "a"), ("strndup", "strndup", "a, n")],
    "transfer": [
        ("read", "read", "fd, a, n, ROOM"), ("read", "pread pread64", "fd, a, n, 0L, ROOM"),
        ("write", "write", "fd, a, n"), ("write", "pwrite pwrite64", "fd, a, n, 0L"),
        ("recv", "recv", "fd, a, n, ROOM, MSG_TRUNC"), ("recv", "recvfrom", "fd, a, n, ROOM, 0, NULL, NULL"),
        ("send", "send", "fd, a, n, 0"), ("send", "sendto", "fd, a, n, 0, NULL, 0"),
        ("fread", "fread fread_unlocked", "a, ROOM, m, n, stream"), ("fwrite", "fwrite fwrite_unlocked", "a, m, n, stream"),
        ("fgets", "fgets fgets_unlocked", "a, ROOM, (int)n, stream"), ("fputs", "fputs fputs_unlocked", "a, stream"),
        ("getline", "getline", "a, b, stream"), ("getdelim", "getdelim __getdelim", "a, b, c, stream")],
}

PRELUDE = """
#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wchar.h>
#define PARAMETERS void *a, void *b, size_t n, size_t m, int c, int fd, FILE *stream
#define ROOM (m + 5000)
void try_function(const char *name, const char *group, const char *family, int width, int rounds, long (*)(PARAMETERS));
static void clean_up(int *unused) { __asm__ volatile(""); }
"""


def program(start):
    """Each call has a function to itself, which begins with `start`."""
    lines, tries = [PRELUDE], []
    for group, rows in CALLS.items():
        for family, names, arguments in rows:
            for name in names.split():
                plain = f"({name})({arguments.replace(', ROOM', '')})"
                forms = {name: plain}
                if "ROOM" in arguments:
                    types = {"a": "void *", "b": "void *", "NULL": "void *", "stream": "FILE *", "0L": "long",
                             "n": "size_t", "m": "size_t", "ROOM": "size_t"}
                    parameters = ", ".join(types.get(argument, "int") for argument in arguments.split(", "))
                    result = {"explicit_bzero": "void"}.get(name, "long" if re.match("p?read|recv|fread", name) else "void *")
                    lines.append(f'{result} checked_{name}({parameters}) __asm__("__{name}_chk");')
                    forms[f"{name}_chk"] = f"checked_{name}({arguments})"
                for label, call in forms.items():
                    value = f"({call}, 0)" if re.search("bzero|bcopy", name) else call
                    lines.append(f"long call_{label}(PARAMETERS) {{ {start} return (long){value}; }}")
                    width = 4 if re.match("wc|wmem", name) else 1
                    tries.append(f'try_function("call_{label}", "{group}", "{family}", {width}, {ROUNDS}, call_{label});')
    return "\n".join([*lines, "int main(void) {", *tries, "}"])


class LibraryAccesses(CommandTest):
    def events(self, *arguments):
        return [json.loads(line) for line in self.llscope("trace", "--json", *arguments).stdout.splitlines()]

    def check_against_oracle(self, start, *options):
        oracle = ROOT / "tests/programs/library_oracle.c"
        self.build_natively("-D_GNU_SOURCE", "-shared", "-fPIC", oracle).rename(self.folder / "oracle.so")
        self.write("a.c", program(start))
        expected, found = collections.defaultdict(list), collections.defaultdict(list)
        for line in self.run_quietly(*options, "--trace=memory", "a.c", "./oracle.so").stdout.splitlines():
            name, kind, address, size = line.split()
            expected[name].append((kind, int(address, 16), int(size)))
        for event in self.events():
            if event["event"] in ("read", "write") and event["object_kind"] != "stack":
                found[event["function"]].append((event["event"], int(event["address"], 16), event["size"]))
        self.assertEqual(sorted(expected), sorted(re.findall(r"long (call_\w+)", program(start))))
        for name, accesses in expected.items():
            self.assertEqual(found[name], accesses, name)

    def test_each_call_touches_what_the_oracle_says(self):
        for level in LEVELS:
            with self.subTest(level):
                self.check_against_oracle("", level)

    def test_invokes(self):
        self.check_against_oracle("int guard __attribute__((cleanup(clean_up)));", "-O2", "-fexceptions")

    def bytes_by_line(self, name):
        moved = collections.Counter()
        for site in self.view("memory", "--top=1000")["sites"]:
            if site["function"] == name and site["size"] is None:
                moved[site["line"], site["access"]] += site["bytes"]
        return dict(moved)

    def test_invokes_that_return_to_one_block(self):
        self.write("a.ll", """
            @text = global [8 x i8] c"seven..\\00"
            declare i64 @strlen(ptr)
            declare i64 @strnlen(ptr, i64)
            declare i32 @__gcc_personality_v0(...)
            define i64 @measure(i32 %how) noinline personality ptr @__gcc_personality_v0 {
            start:
              switch i32 %how, label %end [i32 1, label %whole  i32 2, label %part]
            whole:
              %all = invoke i64 @strlen(ptr @text) to label %end unwind label %land
            part:
              %some = invoke i64 @strnlen(ptr @text, i64 3) to label %end unwind label %land
            end:
              %length = phi i64 [20, %start], [%all, %whole], [%some, %part]
              ret i64 %length
            land:
              %thrown = landingpad {ptr, i32} cleanup
              unreachable
            }
            define i32 @main() {
              %a = call i64 @measure(i32 0)
              %b = call i64 @measure(i32 1)
              %c = call i64 @measure(i32 2)
              %d = add i64 %a, %b
              %e = add i64 %d, %c
              %status = trunc i64 %e to i32
              ret i32 %status
            }""")
        self.run_quietly("-O0", "--trace=calls,memory", "a.ll", status=30)
        self.assertEqual([(event["event"], event.get("size") or event["function"]) for event in self.events()][1:-1], [
            ("call", "measure"), ("return", "measure"),
            ("call", "measure"), ("call", "strlen"), ("return", "strlen"), ("read", 8), ("return", "measure"),
            ("call", "measure"), ("call", "strnlen"), ("return", "strnlen"), ("read", 3), ("return", "measure")])

    def test_the_programs_own_function_is_counted_once(self):
        self.write("own.c", """
            unsigned long strspn(const char *text, const char *set) {
                unsigned long count = 0;
                while (((const volatile char *)text)[count] == 'a') count++;
                return count;
            }""")
        self.write("a.c", """
            #include <string.h>
            char text[] = "aaaab", set[] = "a";
            int main(void) { return strspn(text, set) + strlen(text); }""")
        for level in LEVELS:
            with self.subTest(level):
                self.run_quietly(level, "a.c", "own.c", status=9)
                read = {row["name"]: row["bytes_read"] for row in self.view("memory")["objects"] if row["kind"] == "global"}
                self.assertEqual((read["text"], read.get("set", 0)), (5 + 6, 0))

    def test_another_signature_is_left_alone(self):
        self.write("a.c", """
            long strnlen(long, long), strlen(const char *, const char *);
            short strcmp(const char *, const char *);
            int main(void) { return strnlen((long)"abc", 9) + strlen("a", "b") + strcmp("a", "a"); }""")
        self.run_quietly("-O2", "-w", "-fno-builtin", "a.c", status=4)
        self.assertEqual(self.view("memory")["sites"], [])

    def test_what_lies_beyond_the_answer_is_not_read(self):
        self.write("a.c", """
            #define _GNU_SOURCE
            #include <stdio.h>
            #include <string.h>
            #include <sys/mman.h>
            int main(int argc, char **argv) {
                char *page = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                mprotect(page + 4096, 4096, PROT_NONE);
                memset(page, 'a', 4096);
                char *volatile end = page + 4091;
                end[4] = 'b';
                int right = strchr(end, 'b') == end + 4; // finds
                right += strncmp(end, page, 100) > 0; // compares
                right += strnlen(end, 5) == 5; // measures
                right += getline(NULL, NULL, stdin) < 0;
                return right + (puts("four") >= 0); // prints
            }""")
        self.run_quietly("-O0", "-w", "a.c", status=5)
        self.assertEqual(self.bytes_by_line("main"), {
            (self.line_of("a.c", marker), "read"): count
            for marker, count in [("finds", 5), ("compares", 10), ("measures", 5), ("prints", 5)]})

    TAIL_CALLS = """
        #include <string.h>
        #define F __attribute__((noinline))
        char text[] = "text", copy[9];
        F size_t last(const char *s) { return strlen(s); }
        F int either(const char *s, int n) { return n > 1 ? strncmp(s, copy, n) : n ? strcmp(s, copy) : 4; }
        F int own_result(const char *s, int n) { if (n) strcpy(copy, s); return 7; }
        int main(int argc, char **argv) {
            for (int i = 0; i < 3; i++) last(text + i) + either(text, i * argc) + own_result(text, i * argc) ? text[3]++ : 0;
            return last(argv[1]) == 0;
        }"""

    def test_calls_are_as_without_memory(self):
        self.write("a.c", self.TAIL_CALLS)
        seen = []
        for collect in ("calls,contexts", "calls,contexts,memory"):
            self.run_quietly("-O2", f"--collect={collect}", "--trace=calls", "a.c", "--", "x")
            seen.append(([{key: value for key, value in event.items() if not key.endswith("ns")} for event in self.events()],
                         [(row["name"], row["parent"], row["line"], row["calls"])
                          for row in self.view("calls", "--contexts", "--sort=calls")["contexts"]]))
        self.assertIn(("strlen", True), [(event["function"], event.get("tail")) for event in seen[0][0]])
        self.assertEqual(seen[1], seen[0])

    def test_a_bad_pointer_faults_in_the_library(self):
        self.write("a.c", self.TAIL_CALLS)
        for level in LEVELS:
            with self.subTest(level):
                self.run_quietly(level, "a.c", status=None)
                frames = self.view("backtrace")["frames"]
                self.assertIn("libc.so", frames[0]["library"])
                self.assertEqual([frame["function"] for frame in frames[1:3]], ["last", "main"])

    def test_a_musttail_call_gets_a_note(self):
        self.write("a.c", """
            #include <string.h>
            size_t last(const char *s) { __attribute__((musttail)) return strlen(s); }
            int main(void) { return last("abc"); }""")
        self.run_quietly("-O0", "a.c", status=3)
        self.assertIn("a musttail call of strlen are not recorded", " ".join(self.llscope("memory").stdout.split()))


class InBuilds(InABuild, LibraryAccesses):
    def test_without_llscope_nothing_more_is_read(self):
        """This fputs takes its string away, so a probe that looked at it would fault."""
        self.write("other.c", "#include <sys/mman.h>\nint fputs(char *s, void *f) { return munmap(s, 4096); }")
        self.build_natively("-w", "-shared", "-fPIC", "other.c").rename(self.folder / "other.so")
        self.write("a.c", """
            #include <stdio.h>
            #include <sys/mman.h>
            int main(void) { return 5 + fputs(mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), stdout); }""")
        self.execute(LLSCOPE, "cc", "-O2", "--collect=memory", "a.c", "./other.so", "-o", "built")
        self.execute("./built", status=5)


class InJits(InAJit, LibraryAccesses):
    pass
