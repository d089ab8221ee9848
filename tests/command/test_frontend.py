"""The front end's times, against the trace that the same compile writes."""

import collections
import json

from support import CommandTest

HEADER = """
    #pragma once
    #include <vector>
    #define LEVEL 0
    #include "itself.h"
    template <int N> struct Fib { static const long value = Fib<N - 1>::value + Fib<N - 2>::value; };
    template <> struct Fib<1> { static const long value = 1; };
    template <> struct Fib<0> { static const long value = 0; };
    namespace maths { template <class T> bool operator<(std::vector<T> &a, T b) { return a[0] < b; } }
"""

ITSELF = """
    #if LEVEL == 0
    #undef LEVEL
    #define LEVEL 1
    #include "itself.h"
    #else
    #include <cstring>
    #endif
"""


def spans(events, name):
    """Start, end and detail, in nanoseconds. A header is two events from LLVM 19 on."""
    found = [event for event in events if event["name"] == name]
    return [(1000 * event["ts"], 1000 * (event["ts"] + event["dur"] if event["ph"] == "X" else found[i + 1]["ts"]),
             event["args"]["detail"]) for i, event in enumerate(found) if event["ph"] != "e"]


def covered(intervals):
    """The length of their union."""
    total = end = 0
    for first, last, _ in sorted(intervals):
        total += max(0, last - max(first, end))
        end = max(end, last)
    return total


class Frontend(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("fib.h", HEADER)
        self.write("itself.h", ITSELF)
        self.write(
            "a.cpp", '#include "fib.h"\nlong a(std::vector<int> &v) { using namespace maths; return Fib<30>::value + (v < 1); }\n'
        )
        self.write("b.cpp", '#include "fib.h"\nint main() { return Fib<11>::value != 89; }\n')

    def check_counts(self, found):
        headers = {row["file"]: row for row in found["headers"]}
        self.assertEqual({row["file"]: row["count"] for row in headers["fib.h"]["included_by"]}, {"a.cpp": 1, "b.cpp": 1})
        self.assertEqual({row["file"]: row["count"] for row in headers["itself.h"]["included_by"]}, {"fib.h": 2, "itself.h": 2})
        self.assertEqual((headers["fib.h"]["count"], found["headers"][0]["file"]), (2, "fib.h"))
        templates = {row["name"]: row for row in found["templates"]}
        self.assertEqual((templates["Fib"]["count"], templates["maths::operator<"]["count"]), (29 + 10, 1))
        self.assertIs(found["frontend_partial"], False)
        self.assertLess(found["headers_ns"] + found["templates_ns"], found["frontend_ns"])
        self.assertEqual(found["wall_ns"], found["optimize_ns"] + found["codegen_ns"])

    def test_a_builds_totals_are_those_of_its_traces(self):
        self.llscope("c++", "--frontend", "-O1", "-ftime-trace", "-ftime-trace-granularity=0", "-c", "a.cpp", "b.cpp")
        found = self.view("passes", "a.o", "b.o")
        self.check_counts(found)
        expected = collections.Counter()
        for name in ("a.json", "b.json"):
            events = json.loads((self.folder / name).read_text())["traceEvents"]
            self.assertIn("Total Optimizer", {event["name"] for event in events})
            expected["whole"] += sum(1000 * event["dur"] for event in events if event["name"] == "Total Frontend")
            sources = spans(events, "Source")
            instances = spans(events, "InstantiateClass") + spans(events, "InstantiateFunction")
            expected["parts"] += covered(sources + instances)
            expected["templates"] += covered(instances)
            expected["Fib"] += covered(span for span in instances if span[2].startswith("Fib<"))
            for header in ("fib.h", "itself.h"):
                expected[header] += covered(span for span in sources if span[2].endswith(header))
        totals = {row.get("file", row.get("name")): row["total_ns"] for row in found["headers"] + found["templates"]}
        self.assertEqual({"whole": found["frontend_ns"], "parts": found["headers_ns"] + found["templates_ns"],
                          "templates": found["templates_ns"], **{name: totals[name] for name in ("Fib", "fib.h", "itself.h")}},
                         expected)

    def test_every_way_to_compile(self):
        self.check_counts(self.view("passes", "--frontend", "a.cpp", "b.cpp"))
        self.check_counts(self.view("passes", "--frontend", "--passes=sroa", "a.cpp", "b.cpp"))
        self.run_quietly("--frontend", "--collect=none", "a.cpp", "b.cpp")
        self.check_counts(self.view("passes"))
        for lto in ("-flto", "-flto=thin"):
            self.llscope("c++", "--frontend", "--collect=none", "-O1", lto, "a.cpp", "b.cpp", "-Wl,-E", "-o", "program")
            self.check_counts(self.view("passes", "program"))
        self.assertEqual(list(self.folder.glob("*.json")), [])

    def test_the_headline_says_what_is_left_out(self):
        self.llscope("c++", "-c", "--frontend", "a.cpp")
        self.llscope("c++", "-c", "b.cpp")
        found = self.view("passes", "b.o")
        self.assertEqual([found[key] for key in ("frontend_ns", "headers", "templates")], [None] * 3)
        self.assertIn("The front end is left out", self.llscope("passes", "b.o").stdout)
        text = self.llscope("passes", "a.o", "b.o").stdout
        self.assertRegex(text, r"the front end took .* That leaves out 1 module\.")
        self.assertRegex(text, r"included by\n.* fib\.h +a\.cpp\n")
        self.assertTrue(self.view("passes", "a.o", "b.o")["frontend_partial"])
