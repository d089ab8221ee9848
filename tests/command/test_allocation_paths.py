"""Allocations by path, and the wrappers that are seen through."""

from support import LEVELS, CommandTest, InABuild, InAJit

WRAPPERS = r"""
    #include <stdlib.h>
    #include <string.h>
    void *volatile kept;
    static void *checked(void *block) { if (!block) abort(); return block; }
    static void *xmalloc(size_t size) { return checked(malloc(size)); }
    void *xcalloc(size_t count, size_t size) { return memset(xmalloc(count * size), 0, count * size); }
    char *xstrdup(const char *text) { return strcpy(xmalloc(strlen(text) + 1), text); }
    void *with_header(int tag, size_t size) { size_t *block = xmalloc(size + 8); *block = size + tag; return block + 1; }
    void *aligned(size_t size) { void *block; return posix_memalign(&block, 64, size) ? 0 : block; }
    static void *resize(void *user, void *old, size_t size) { return realloc(old, size); }
    void *(*volatile hook)(void *, void *, size_t) = resize;
    __attribute__((noinline)) void *by_hook(size_t size) { return hook(0, 0, size); }
    void *new_node(int tag) { return with_header(tag, 24); /* node */ }
    void fill(void **place, size_t size) { *place = xmalloc(size); /* fill */ }
    void *box(size_t size) { void **outer = xmalloc(16); /* outer */
                             *outer = xmalloc(size); /* inner */ return outer; }
    int main(int count, char **words) {
        kept = xmalloc(100); /* plain */
        kept = xcalloc(3, 70); /* zeroed */
        kept = xstrdup(count > 9 ? words[0] : "four"); /* copy */
        kept = with_header(count, 300); /* header */
        kept = aligned(640); /* aligned */
        kept = by_hook(700); /* hook */
        kept = new_node(count), kept = new_node(2);
        fill((void **)&kept, 800);
        kept = box(900);
    }
"""


class Paths(CommandTest):
    def heap(self):
        return {o["line"]: (o["bytes"], o["wrappers"]) for o in self.view("memory")["objects"] if o["kind"] == "heap"}

    def test_wrappers_are_seen_through_wherever_they_are_inlined(self):
        source = self.write("a.c", WRAPPERS)
        expected = {"plain": (100, ["xmalloc"]), "zeroed": (210, ["xcalloc", "xmalloc"]), "copy": (5, ["xstrdup", "xmalloc"]),
                    "header": (308, ["with_header", "xmalloc"]), "aligned": (640, ["aligned"]),
                    "hook": (700, ["by_hook", "resize"]), "node": (64, ["with_header", "xmalloc"]),
                    "fill": (800, ["xmalloc"]), "outer": (16, ["xmalloc"]), "inner": (900, ["xmalloc"])}
        for level in LEVELS:
            # Otherwise the optimiser makes a calloc of xcalloc's two calls.
            self.run_quietly(level, "-fno-builtin-calloc", source)
            self.assertEqual(self.heap(), {self.line_of(source, f"/* {marker} */"): figures
                                           for marker, figures in expected.items()}, level)
        self.assertRegex(self.llscope("memory").stdout, r"past the wrappers xmalloc, with_header, ")

    def test_each_path_has_its_own_figures(self):
        source = self.write("a.c", """
            #include <stdlib.h>
            volatile long sink;
            static void *xmalloc(size_t size) { return malloc(size); }
            __attribute__((noinline)) volatile long *new_row(void) { return xmalloc(4096); }
            __attribute__((noinline)) void briefly(void) {
                for (int i = 0; i < 5; i++) { volatile long *row = new_row(); *row = 1; free((void *)row); }
            }
            __attribute__((noinline)) void for_good(void) {
                for (int i = 0; i < 3; i++) { volatile long *row = new_row(); for (int j = 0; j < 512; j++) sink = row[j]; }
            }
            int main(void) { briefly(); for_good(); }""")
        keys = ("allocations", "bytes", "peak_bytes", "unfreed_allocations", "unread_allocations")
        self.run_quietly("-O2", source)
        result = self.view("memory", "--cache=64K")
        paths = {tuple(row["path"]): row for row in result["allocation_paths"]}
        brief, lasting = (paths.pop(("xmalloc", "new_row", name, "main")) for name in ("briefly", "for_good"))
        self.assertEqual(paths, {})
        self.assertEqual([brief[key] for key in keys], [5, 5 * 4096, 4096, 0, 5])
        self.assertEqual([lasting[key] for key in keys], [3, 3 * 4096, 3 * 4096, 3, 0])
        # Each of the three lasts for the 1,024 touches of its own turn and those that follow.
        self.assertEqual((brief["lifetime"], lasting["lifetime"]), (1, 2048))
        self.assertEqual([place["inlined"] for place in brief["places"]], [True, False, False, False])
        (row,) = [o for o in result["objects"] if o["kind"] == "heap"]
        self.assertEqual((row["function"], row["allocations"], row["peak_bytes"]), ("new_row", 8, 3 * 4096))
        self.assertEqual(brief["misses"], 1)
        self.assertIn(lasting["misses"], range(3 * 64 - 1, 3 * 65 + 1))
        self.assertEqual(brief["misses"] + lasting["misses"], row["misses"])

    def test_the_largest_paths_come_first(self):
        sizes = [300, 100, 700, 200, 600, 400]
        self.run_quietly("-O2", self.write("a.c", "#include <stdlib.h>\nvoid *volatile kept;\nint main(void) {\n"
                                           + "".join(f"kept = malloc({size});\n" for size in sizes) + "}"))
        self.assertEqual([row["bytes"] for row in self.view("memory")["allocation_paths"]], sorted(sizes, reverse=True))
        self.assertEqual([row["bytes"] for row in self.view("memory", "--top=2")["allocation_paths"]], [700, 600])
        self.assertRegex(self.llscope("memory", "--top=2").stdout, r"(?s)by path.*700 B in 1 .*600 B in 1 .*and 4 more")

    def test_a_replaced_operator_new_and_containers(self):
        source = self.write("a.cpp", """
            #include <cstdlib>
            #include <vector>
            void *operator new(std::size_t size) { if (void *block = std::malloc(size)) return block; std::abort(); }
            void operator delete(void *block) noexcept { std::free(block); }
            void operator delete(void *block, std::size_t) noexcept { std::free(block); }
            void *volatile kept;
            int main() {
                kept = new int; // one
                std::vector<long> longs(50); // many
                kept = longs.data();
            }""")
        for level in LEVELS:
            self.run_quietly(level, source)
            self.assertEqual({line: figures[0] for line, figures in self.heap().items()},
                             {self.line_of(source, "// one"): 4, self.line_of(source, "// many"): 400}, level)


class PathsInABuild(InABuild, Paths):
    pass


class PathsInAJit(InAJit, Paths):
    pass


class Options(CommandTest):
    def lines(self, *options):
        self.run_quietly("-O2", "-fno-builtin-calloc", self.write("a.c", WRAPPERS), *options)
        return {o["function"] for o in self.view("memory")["objects"] if o["kind"] == "heap"}

    def test_wrappers_can_be_kept(self):
        self.assertEqual(self.lines("--keep-wrappers"), {"xmalloc", "aligned", "resize"})
        self.assertEqual(self.view("memory")["wrappers"], [])
        self.assertIn(["xmalloc", "with_header", "new_node", "main"],
                      [p["path"] for p in self.view("memory")["allocation_paths"]])

    def test_named_wrappers_add_to_those_that_are_found(self):
        self.assertEqual(self.lines("--allocator=fill", "--allocator=new_node"), {"main", "box"})

    def test_without_contexts_there_are_no_paths(self):
        self.assertEqual(self.lines("--collect=memory"), {"xmalloc", "aligned", "resize"})
        self.assertIsNone(self.view("memory")["allocation_paths"])
