"""The benchmark's programs. Third-party ones come from Debian's packages."""

import dataclasses
import pathlib
import re
import subprocess

HERE = pathlib.Path(__file__).resolve().parent


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    build: list[str]  # sources and options, for clang and llscope alike
    arguments: list[str]
    unwinds: bool = False  # by longjmp or exceptions
    repeatable: bool = True  # its output is the same in every run
    program: str = ""  # of the workload whose program it runs, if that is another

    @property
    def sources(self) -> list[str]:
        return [argument for argument in self.build if argument.endswith((".c", ".cc", ".cpp"))]

    @property
    def options(self) -> list[str]:
        return [argument for argument in self.build if argument not in self.sources]

    @property
    def is_cxx(self) -> bool:
        return not self.sources[0].endswith(".c")


def write_source_lists(folder: pathlib.Path) -> None:
    """Derives deb-src entries from the system's own, in both of APT's formats."""
    folder.mkdir(parents=True, exist_ok=True)
    apt = pathlib.Path("/etc/apt")
    for path in [apt / "sources.list", *(apt / "sources.list.d").glob("*")]:
        text = path.read_text() if path.suffix in (".list", ".sources") and path.exists() else ""
        if re.search(r"/debian(-security)?/?\s", text):
            (folder / path.name).write_text(re.sub(r"^(Types: )?deb( deb-src)?(?=\s)", r"\1deb-src", text, flags=re.M))


def fetch(package: str, folder: pathlib.Path) -> pathlib.Path:
    """Unpacks the package's upstream source, once, and returns where."""
    source = folder / package
    if source.exists():
        return source
    apt = folder / "apt"
    write_source_lists(apt / "sources")
    (apt / "lists" / "partial").mkdir(parents=True, exist_ok=True)
    command = ["apt-get", "-qq", "-o", "Dir::Etc::SourceList=/dev/null", "-o", f"Dir::Etc::SourceParts={apt}/sources",
               "-o", f"Dir::State::Lists={apt}/lists", "-o", f"Dir::Cache={apt}/cache"]
    subprocess.run([*command, "update"], check=True)
    subprocess.run([*command, "source", "--download-only", package], cwd=apt, check=True)
    (archive,) = apt.glob(f"{package}_*.orig.tar.?z")
    partial = folder / f"{package}.partial"
    partial.mkdir(exist_ok=True)
    subprocess.run(["tar", "xf", archive, "--strip-components=1", "-C", partial], check=True)
    return partial.rename(source)


def lua(folder: pathlib.Path, rounds: int = 1) -> Workload:
    sources = sorted(str(path) for path in (fetch("lua5.4", folder) / "src").glob("*.c") if path.name != "luac.c")
    return Workload("lua", [*sources, "-DLUA_USE_POSIX", "-lm"], [str(HERE / "workloads" / "script.lua"), str(rounds)],
                    unwinds=True)


def sqlite_amalgamation(folder: pathlib.Path) -> pathlib.Path:
    source = fetch("sqlite3", folder)
    if not (source / "sqlite3.c").exists():
        subprocess.run("./configure && make sqlite3.c", shell=True, cwd=source, check=True, capture_output=True)
    return source / "sqlite3.c"


def single_files(folder: pathlib.Path, sizes: list[int]) -> dict[str, pathlib.Path]:
    """Programs to compile. SQLite is the largest at hand, so it stands for the long size."""
    whole_lua = folder / "whole_lua.c"
    sources = [argument for argument in lua(folder).build if argument.endswith(".c")]
    whole_lua.write_text("#define LUA_CORE\n#define LUA_LIB\n#define ltable_c\n#define lvm_c\n"
                         + "".join(f'#include "{source}"\n' for source in sources))
    return dict(("Lua", whole_lua) if size == 1 else ("SQLite", sqlite_amalgamation(folder)) for size in sizes)


def sqlite(folder: pathlib.Path, rounds: int = 1) -> Workload:
    amalgamation = sqlite_amalgamation(folder)
    return Workload("sqlite", [str(amalgamation), str(amalgamation.parent / "test" / "speedtest1.c"),
                               f"-I{amalgamation.parent}", "-w", "-lm"], ["--memdb", "--size", str(20 * rounds)],
                    repeatable=False)


def json(folder: pathlib.Path, rounds: int = 1) -> Workload:
    return Workload("json", [str(HERE / "workloads" / "json.cpp")], [str(rounds)], unwinds=True)


def png(folder: pathlib.Path, rounds: int = 1) -> Workload:
    return Workload("png", [str(HERE / "workloads" / "png.c"), "-lm"], [str(rounds)])


def matmul(folder: pathlib.Path, rounds: int = 1) -> Workload:
    return Workload("matmul", [str(HERE.parent / "examples" / "matmul.c")], ["naive", "750", str(rounds)])


def duktape(folder: pathlib.Path, rounds: int = 1) -> Workload:
    source = fetch("duktape", folder) / "src"
    return Workload("duktape", [str(source / "duktape.c"), str(HERE / "workloads" / "interpreters.c"), f"-I{source}",
                                "-pthread", "-lm"], [str(HERE / "workloads" / "script.js"), str(rounds), "1"], unwinds=True)


def duktape2(folder: pathlib.Path, rounds: int = 1) -> Workload:
    one = duktape(folder, rounds)
    return dataclasses.replace(one, name="duktape2", arguments=[*one.arguments[:-1], "2"], program=one.name)


def zstd(folder: pathlib.Path, rounds: int = 1) -> Workload:
    library = fetch("libzstd", folder) / "lib"
    sources = sorted(str(path) for part in ("common", "compress") for path in (library / part).glob("*.c"))
    return Workload("zstd", [*sources, str(HERE / "workloads" / "compress.c"), f"-I{library}", "-DZSTD_MULTITHREAD",
                             "-pthread"], [str(rounds)])


def leveldb(folder: pathlib.Path, rounds: int = 1) -> Workload:
    source = fetch("leveldb", folder)
    sources = sorted(str(path) for part in ("db", "table", "util", "helpers/memenv") for path in (source / part).glob("*.cc")
                     if not re.search("test|windows|leveldbutil|^c$|dumpfile|repair|histogram", path.stem))
    return Workload("leveldb", [*sources, str(HERE / "workloads" / "store.cpp"), f"-I{source}", f"-I{source}/include",
                                f"-I{source}/helpers/memenv", "-DLEVELDB_PLATFORM_POSIX", "-DNDEBUG", "-pthread"],
                    [str(rounds)])


def orders() -> Workload:
    return Workload("orders", [str(HERE.parent / "examples" / "orders.c")], [])


def threads(count: int, rounds: int) -> Workload:
    return Workload("threads", [str(HERE / "workloads" / "threads.c"), "-pthread"], [str(count), str(rounds)])


def scatter(rounds: int) -> Workload:
    return Workload("scatter", [str(HERE / "workloads" / "scatter.c")], [str(rounds)])


ALL = {make.__name__: make for make in (lua, sqlite, png, json, matmul, duktape, duktape2, zstd, leveldb)}
# Each has one thread, and can be built to make the same calls in every run.
STEADY = ("lua", "sqlite", "png", "json", "matmul")
THREADED = ("duktape2", "zstd", "leveldb")
