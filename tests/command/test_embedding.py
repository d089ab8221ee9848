"""Hosts with a custom ORC stack, an object cache or a lazy JIT."""

import itertools
import json

from support import BUILD, LLVM_MAJOR, CommandTest, matrix

PLAIN, CALLS, EVERYTHING = "collect=7", "collect=15", "collect=63"

LEAF = """
    define i64 @leaf(i64 %n) {
      %buffer = alloca [2000 x i8]
      store volatile i8 0, ptr %buffer
      %more = add i64 %n, 1
      ret i64 %more
    }"""

# Its result is the number of calls of leaf.
ROOT = """
    declare i64 @leaf(i64)
    define i64 @root(i64 %unused) {
      %a = call i64 @leaf(i64 0)
      %b = call i64 @leaf(i64 %a)
      %c = call i64 @leaf(i64 %b)
      ret i64 %c
    }"""


class HostTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.files = [self.write("root.ll", ROOT), self.write("leaf.ll", LEAF)]

    def host(self, *arguments, **options):
        return self.execute(BUILD / "tests" / "embedding", *arguments, *self.files, **options)

    def said(self, *arguments):
        return self.host(*arguments).stdout.splitlines()

    def calls(self):
        return {name: f["calls"] for name, f in self.functions("calls").items() if f["calls"]}

    def notes(self):
        return " ".join(self.view("calls")["notes"])

    def check_bound(self):
        self.assertGreater(self.functions("stack")["root"]["worst_bytes"], 1800)


class CustomStack(HostTest):
    def test_one_call_attaches_it(self):
        for linker, between in matrix(list(itertools.product(("jitlink", "rtdyld"), ("", "plain", "rewriting")))):
            with self.subTest(linker=linker, between=between):
                layer = [f"between={between}"] if between else []
                self.assertEqual(self.said("custom", EVERYTHING, f"linker={linker}", *layer), ["result 3"])
                self.assertEqual(self.calls(), {"root": 1, "leaf": 3})
                self.check_bound()
                self.assertEqual(self.view("memory")["writes"], 3)
                self.assertTrue(self.view("passes")["passes"])

    def test_a_layer_of_the_hosts_own_is_refused_and_the_one_below_is_not(self):
        self.assertIn("neither JITLink's nor RuntimeDyld's", self.host("custom", CALLS, "between=own", status=1).stderr)
        self.host("custom", CALLS, "between=own", "given=linker")
        self.assertEqual(self.calls(), {"root": 1, "leaf": 3})

    def test_one_of_two_compile_layers_is_detached(self):
        self.assertEqual(self.said("custom", CALLS, "detach=first"), ["result 3"])
        self.assertEqual(self.calls(), {"leaf": 3})


class ObjectCaches(HostTest):
    KNOWN = [[kind, f"cache={when}", f"compiler={compiler}"]
             for kind, compiler in (("mcjit", "none"), ("custom", "simple"), ("custom", "concurrent"))
             for when in ("before", "after")]
    HIDDEN = ["custom", "cache=before", "compiler=own"]
    FILLS, HITS = ["stored", "stored", "result 3"], ["found", "found", "result 3"]

    def empty_cache(self):
        for path in self.folder.glob("*.o"):
            path.unlink()

    def test_plain_code_is_cached_with_its_frames(self):
        for host in self.KNOWN:
            with self.subTest(host=host):
                self.empty_cache()
                self.assertEqual(self.said(*host, PLAIN), self.FILLS)
                self.check_bound()
                self.assertEqual(self.said(*host, PLAIN), self.HITS)
                self.check_bound()
                self.assertEqual(self.said(*host), self.HITS)

    def test_probes_go_round_the_cache(self):
        for host in self.KNOWN:
            with self.subTest(host=host):
                self.empty_cache()
                self.assertEqual(self.said(*host, CALLS), ["result 3"])
                self.assertEqual(self.said(*host), self.FILLS)
                self.assertEqual(self.said(*host, CALLS), self.HITS)
                self.assertEqual(self.calls(), {"root": 1, "leaf": 3})

    def test_a_cache_that_was_filled_without_llscope(self):
        for host in self.KNOWN[::2]:
            with self.subTest(host=host):
                self.empty_cache()
                self.host(*host)
                self.assertEqual(self.said(*host, PLAIN), self.HITS)
                self.assertIn("object cache", self.notes())

    def test_a_module_that_only_stands_for_its_cached_object(self):
        for host, stand_in in zip(self.KNOWN[::2], ("declare i64 @leaf(i64)", "define void @leaf() { ret void }")):
            with self.subTest(host=host):
                self.empty_cache()
                self.write("leaf.ll", LEAF)
                self.host(*host, PLAIN)
                self.write("leaf.ll", stand_in)
                self.assertEqual(self.said(*host, CALLS), self.HITS)
                self.assertIn("has no probes", self.notes())
                self.assertFalse(self.functions("calls")["leaf"]["recorded"])

    def test_detaching_gives_the_engine_its_cache_back(self):
        for when in ("before", "after"):
            self.empty_cache()
            self.assertEqual(self.said("mcjit", CALLS, f"cache={when}", "detach=first"), self.FILLS)

    def test_a_cache_in_the_hosts_own_compiler_never_gives_probes_back(self):
        for _ in range(2):
            self.assertEqual(self.said(*self.HIDDEN, CALLS), self.FILLS)
            self.assertEqual(self.calls(), {"root": 1, "leaf": 3})
        self.assertEqual(self.said(*self.HIDDEN), self.FILLS)
        self.assertEqual(self.said(*self.HIDDEN, PLAIN), self.HITS)

    def test_such_a_cache_may_go_by_something_else_than_the_name(self):
        self.host(*self.HIDDEN, "key=source")
        self.assertEqual(self.said(*self.HIDDEN, "key=source", CALLS), self.HITS)
        self.assertIn("has no probes", self.notes())

    def test_the_hosts_own_compiler_can_ask(self):
        self.assertEqual(self.said(*self.HIDDEN, "asks=1", CALLS), ["result 3"])
        self.assertEqual(self.said(*self.HIDDEN, "asks=1", PLAIN), self.FILLS)


class LazyJit(HostTest):
    """The host hands root the stub of `handed`, which no module names. Its result is that of leaf's calls."""

    PROGRAM = """
        declare i64 @leaf(i64)
        define internal i64 @local(i64 %n) {
          %r = call i64 @leaf(i64 %n)
          ret i64 %r
        }
        define i64 @handed(i64 %n) {
          %r = call i64 @local(i64 %n)
          ret i64 %r
        }
        define i64 @apply(ptr %f, i64 %n) {
          %r = call i64 %f(i64 %n)
          ret i64 %r
        }
        define i64 @root(ptr %handed) {
          %a = call i64 @leaf(i64 0)
          %b = call i64 @apply(ptr @leaf, i64 %a)
          %c = call i64 %handed(i64 %b)
          ret i64 %c
        }"""
    VARIANTS = [[], ["linker=rtdyld"], ["fork=1"], ["partition=module"], ["linker=rtdyld", "fork=1"]]
    # On a busy machine, LLVM 19's lazy JIT crashes with compile threads even where no session is attached.
    VARIANTS += [["threads=2"]] * (LLVM_MAJOR > 19)

    def test_calls_are_named_by_their_targets(self):
        self.write("root.ll", self.PROGRAM)
        for variant in self.VARIANTS:
            with self.subTest(variant=variant):
                self.assertEqual(self.said("lazy", CALLS, "trace=1", "pointer=handed", *variant), ["result 3"])
                self.assertEqual(self.calls(), {"root": 1, "leaf": 3, "apply": 1, "handed": 1, "local": 1})
                self.assertEqual({(e["caller"], e["callee"]) for e in self.view("calls")["edges"] if e["indirect"]},
                                 {("apply", "leaf"), ("root", "handed")})
                events = map(json.loads, self.llscope("trace", "--json").stdout.splitlines())
                self.assertEqual([(e["depth"], e["function"]) for e in events if e["event"] == "call"],
                                 [(0, "root"), (1, "leaf"), (1, "apply"), (2, "leaf"), (1, "handed"), (2, "local"),
                                  (3, "leaf")])

    def test_a_bound_goes_through_stubs_and_says_so(self):
        for linker in ("jitlink", "rtdyld"):
            self.host("lazy", PLAIN, f"linker={linker}")
            self.check_bound()
            self.assertIn("lazy JIT", " ".join(self.functions("stack")["root"]["assumptions"]))

    def test_a_call_through_a_stub_is_no_doubtful_tail_call(self):
        self.write("leaf.ll", """
            declare void @show()
            define i64 @leaf(i64 %n) {
              call void @show()
              ret i64 3
            }""")
        for linker in ("jitlink", "rtdyld"):
            self.assertEqual(self.said("lazy", PLAIN, f"linker={linker}"), ["trace leaf root"] * 3 + ["result 3"])

    def test_a_traced_loop_of_tail_calls_needs_no_stack(self):
        self.write("root.ll", """
            define i64 @root(i64 %n) {
              %done = icmp eq i64 %n, 300000
              br i1 %done, label %end, label %on
            on:
              %r = musttail call i64 @other(i64 %n)
              ret i64 %r
            end:
              ret i64 %n
            }
            define i64 @other(i64 %n) {
              %pad = alloca [1000 x i8]
              store volatile i8 0, ptr %pad
              %more = add i64 %n, 1
              %r = musttail call i64 @root(i64 %more)
              ret i64 %r
            }""")
        self.assertEqual(self.said("lazy", CALLS, "trace=1"), ["result 300000"])
