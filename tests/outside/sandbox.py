"""A temporary folder in which the built program is used as a user would use it."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


class Sandbox(unittest.TestCase):
    """The folder has a copy of runs/, and backcast and mpirun are on the PATH."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(SOURCE / "runs", self.folder / "runs")
        build = self.folder / "build"
        build.mkdir()
        (build / "backcast").symlink_to(os.environ["BACKCAST_PROGRAM"])
        (build / "mpirun").write_text(f'#!/bin/sh\nexec "{os.environ["BACKCAST_MPIEXEC"]}" "$@"\n')
        (build / "mpirun").chmod(0o755)

    def shell(self, script: str) -> str:
        """Fails at the first command that does. Returns what was printed."""
        done = subprocess.run(
            ["bash", "-euxc", script], cwd=self.folder, text=True, timeout=600,
            env={**os.environ, "PATH": f"{self.folder / 'build'}:{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout
