"""Thread-locals as objects, in programs whose accesses are known by design."""

from support import LEVELS, CommandTest

LIBRARY = """
    static _Thread_local volatile char own[{size}];
    _Thread_local volatile char {name}_exported[16] = {{1}};
    void {name}(void) {{ own[{size} - 1] = 1, {name}_exported[3] = 1; }}"""


class ThreadLocals(CommandTest):
    def record(self, *arguments):
        self.llscope("cc", "-g", "--collect=memory", *arguments, "-o", "built")
        self.llscope("record", "-q", "./built")
        return self.view("memory")

    def test_each_file_and_each_thread_has_its_own(self):
        source = self.write("main.c", """
            #include <dlfcn.h>
            #include <pthread.h>
            static _Thread_local volatile char own[5];
            _Thread_local volatile long counter = 7;
            void linked(void), second(void), (*loaded)(void);
            static void *work(void *unused) {
                for (int i = 0; i < 10; i++) own[i % 5] = 1, counter++, linked(), second(), loaded();
                return 0;
            }
            int main(void) {
                loaded = dlsym(dlopen("./libloaded.so", RTLD_NOW), "loaded");
                for (int round = 0; round < 2; round++) {
                    pthread_t threads[2];
                    for (int i = 0; i < 2; i++) pthread_create(&threads[i], 0, work, 0);
                    for (int i = 0; i < 2; i++) pthread_join(threads[i], 0);
                }
                work(0);
            }""")
        sizes = {"linked": 100, "loaded": 70000, "second": 9}
        for name, size in sizes.items():
            self.write(f"{name}.c", LIBRARY.format(name=name, size=size))
        expected = {("main.c", "own", self.line_of(source, "char own")): (5, 25, 50),
                    ("main.c", "counter", self.line_of(source, "long counter")): (5, 40, 400)}
        for name, size in sizes.items():
            expected |= {(f"{name}.c", "own", 1): (5, 5 * size, 50), (f"{name}.c", f"{name}_exported", 2): (5, 80, 50)}
        for level, linker in zip(LEVELS, ("-fuse-ld=bfd", "-fuse-ld=lld")):
            for name in ("linked", "loaded"):
                self.llscope("cc", "-g", "--collect=memory", level, linker, "-shared", "-fPIC", f"{name}.c",
                             "-o", f"lib{name}.so")
            result = self.record(level, linker, source, "second.c", "./liblinked.so")
            self.assertEqual({(o["file"], o["name"], o["line"]): (o["allocations"], o["bytes"], o["bytes_written"])
                              for o in result["objects"] if o["kind"] == "global" and o["allocations"] > 2}, expected)
            self.assertEqual(result["shared_lines"], [])

    def test_they_last_as_long_as_their_thread(self):
        result = self.record("-O2", self.write("a.c", """
            #include <llscope/annotate.h>
            #include <pthread.h>
            #include <unistd.h>
            _Thread_local volatile char lent;
            volatile char *volatile place;
            _Alignas(4096) static char stack[1 << 18];
            pthread_barrier_t turn;
            static void *lend(void *unused) {
                place = &lent;
                pthread_barrier_wait(&turn);
                pthread_barrier_wait(&turn);
                return 0;
            }
            int main(void) {
                pthread_t thread;
                pthread_attr_t attributes;
                LLSCOPE_START();
                pthread_attr_init(&attributes);
                pthread_attr_setstack(&attributes, stack, sizeof stack);
                pthread_barrier_init(&turn, 0, 2);
                pthread_create(&thread, &attributes, lend, 0);
                pthread_barrier_wait(&turn);
                *place = 1;
                pthread_barrier_wait(&turn);
                pthread_join(thread, 0);
                LLSCOPE_STOP(); // waits for the reader
                LLSCOPE_START();
                *place = 2, *place = 3;
            }"""))
        self.assertEqual([o["bytes_written"] for o in result["objects"] if o["name"] == "lent"], [1])
