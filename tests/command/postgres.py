"""A PostgreSQL server of one's own, which listens only on a Unix socket in its folder."""

import contextlib
import os
import pathlib
import pwd
import signal
import subprocess
import tempfile
import time

VERSIONS = pathlib.Path("/usr/lib/postgresql")
BIN = max((server.parent for server in VERSIONS.glob("*/bin/postgres")), default=VERSIONS / "bin")
FORCED_JIT = ("jit=on", "jit_above_cost=0", "max_parallel_workers_per_gather=0")


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        # The server refuses to run as root.
        self.user = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self.user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.run(BIN / "initdb", "--no-sync", "--auth=trust", "--username=owner", "data")

    def run(self, *command, check=True):
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=check,
                              timeout=600, **self.user)

    def query(self, *statements, check=True):
        """Runs the statements in one connection, and returns what they print."""
        return self.run(BIN / "psql", "-XAtq", "-h", self.folder, "-U", "owner", "postgres",
                        *(f"--command={statement}" for statement in statements), check=check).stdout

    @contextlib.contextmanager
    def serving(self, *prefix, settings=()):
        """Runs the server under the command `prefix`, and waits for that to end afterwards."""
        settings = ("listen_addresses=", f"unix_socket_directories={self.folder}", "fsync=off",
                    *FORCED_JIT, *settings)
        with open(self.folder / "log", "w") as log:
            server = subprocess.Popen(
                [*prefix, BIN / "postgres", "-D", "data", *(f"--{setting}" for setting in settings)],
                cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.user)
        try:
            deadline = time.monotonic() + 60
            while self.run(BIN / "pg_isready", "-h", self.folder, "-U", "owner", "-d", "postgres",
                           check=False).returncode:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text())
                time.sleep(0.02)
            yield
            os.kill(int((self.folder / "data/postmaster.pid").read_text().split()[0]), signal.SIGINT)
            server.wait(600)
        finally:
            server.terminate()
            server.wait()


@contextlib.contextmanager
def cluster():
    with tempfile.TemporaryDirectory() as folder:
        yield Cluster(pathlib.Path(folder))
