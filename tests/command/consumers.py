"""Reads exports back with the tools that they are made for."""

import csv
import fcntl
import io
import json
import pathlib
import re
import shutil
import subprocess
import xml.etree.ElementTree

from needs import require
from support import BUILD, ROOT, CommandTest

FLAMEGRAPH = pathlib.Path(shutil.which("flamegraph.pl") or "/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
SVG = "{http://www.w3.org/2000/svg}"


def number(text):
    return int(text.replace(",", ""))


def install_node_readers():
    source, folder = ROOT / "tests" / "consumers", BUILD / "consumers"
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        wanted, stamp = (source / "package-lock.json").read_bytes(), folder / "installed"
        for name in ("package.json", "package-lock.json", "chrome_trace.js"):
            if not (folder / name).exists() or (folder / name).read_bytes() != (source / name).read_bytes():
                shutil.copy(source / name, folder)
        if not stamp.exists() or stamp.read_bytes() != wanted:
            subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--silent"], cwd=folder, check=True)
            stamp.write_bytes(wanted)
    return folder


class ExportTest(CommandTest):
    def export(self, form, *arguments):
        self.llscope("export", f"--format={form}", "-o", f"out.{form}", *arguments)
        return f"out.{form}"

    def consume(self, *command):
        result = self.execute(*command)
        self.assertEqual(result.stderr, "")
        return result.stdout

    def pprof(self, path, metric, *arguments):
        """The total, and each function's flat and cumulative amounts."""
        unit = {"cpu": "ns", "compile": "ns", "allocated": "B"}.get(metric)
        text = self.consume("go", "tool", "pprof", "-top", "-nodefraction=0", f"-sample_index={metric}",
                            *([f"-unit={unit}"] if unit else []), *arguments, path)
        rows = re.findall(r"^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+% +(.*)$", text, re.M)
        return int(re.search(r"of (\d+)\S* total", text)[1]), {name: (int(flat), int(cum)) for flat, cum, name in rows}

    def callgrind(self, path, metric, *arguments):
        """The total, and each function's amount."""
        text = self.consume("callgrind_annotate", "--auto=no", "--threshold=100", "--show-percs=no", f"--show={metric}",
                            f"--sort={metric}", *arguments, path)
        rows = {name: number(amount) for amount, name in re.findall(r"^ *([\d,]+) +(.*)$", text, re.M)}
        return rows.pop("PROGRAM TOTALS"), rows

    def flames(self, path):
        """The total, and the name and amount of each box."""
        # The script shortens a box's label by bytes, even inside a character. The titles are whole.
        svg = re.sub(r"(?s)<text .*?</text>", "", self.consume("perl", FLAMEGRAPH, "--minwidth=0", path))
        picture = xml.etree.ElementTree.fromstring(svg)
        titles = [re.fullmatch(r"(.*) \(([\d,]+) samples, .*", title.text) for title in picture.iter(SVG + "title")]
        boxes = [(match[1], number(match[2])) for match in titles]
        return dict(boxes)["all"], boxes

    def graph(self, path):
        """Each node's lines of text, and each arrow's label, as Graphviz draws them."""
        picture = xml.etree.ElementTree.fromstring(self.consume("dot", "-Tsvg", path))
        drawn = {group.find(SVG + "title").text: [text.text.strip() for text in group.iter(SVG + "text")]
                 for group in picture.iter(SVG + "g") if group.get("class") in ("node", "edge")}
        nodes = {lines[0]: lines[1:] for key, lines in drawn.items() if "->" not in key}
        arrows = {tuple(drawn[end][0] for end in key.split("->")): lines for key, lines in drawn.items() if "->" in key}
        return nodes, arrows

    def chrome(self, path, part="roots"):
        """Each thread's name, and its outermost slices or the names of its events."""
        require("node", "npm")
        if int(self.consume("node", "--version")[1:].split(".")[0]) < 20:
            self.skipTest("the trace reader of Chrome's DevTools needs Node.js 20")
        threads = json.loads(self.consume("node", install_node_readers() / "chrome_trace.js", path))
        return [(thread["name"], thread[part]) for thread in threads]

    def table(self, *arguments):
        text = (self.folder / self.export("csv", *arguments)).read_bytes().decode()
        return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


def slices(roots):
    for root in roots:
        yield root
        yield from slices(root["children"])
