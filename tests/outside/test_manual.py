"""The commands of the README, of the tutorial and of each case file, taken from those files."""

import re
import shutil
import unittest

import numpy as np
import scipy.io
from dense_plate import read_table
from sandbox import SOURCE, Sandbox


def blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", (SOURCE / page).read_text(), re.M | re.S)


def shrinking_options(case: str) -> str:
    box = re.search(r"^box: \[(.*)\]", case, re.M)
    options = " -box " + re.sub(r"\d+", "6", box[1]).replace(" ", "") if box else ""
    return options + "".join(f" -{name} {value}" for name, value in (("rank", 4), ("refine", 0))
                             if re.search(rf"^{name}:", case, re.M))


@unittest.skipUnless(shutil.which("gmsh"), "needs gmsh")
class Manual(Sandbox):
    def test_readme(self) -> None:
        set_up, *others = blocks("README.md", "sh")
        self.assertEqual(re.findall(r"^\S+", set_up, re.M), ["runs/quickstart.sh", "tests/run.sh"])
        self.assertIn("Results are in", self.shell("".join(others)))

    def test_tutorial(self) -> None:
        printed = self.shell("".join(blocks("docs/tutorial.md", "sh")))
        for line in "".join(blocks("docs/tutorial.md", "console")).splitlines():
            self.assertIn(line, printed)
        files = "".join(path.read_text() for path in (SOURCE / "runs/die").iterdir())
        for line in "".join(blocks("docs/tutorial.md", "(?:text|yaml)")).splitlines():
            self.assertIn(line, files)
        truth = {row["name"]: float(row["value"])
                 for row in read_table(self.folder / "die/rehearsal/truth_probes.csv")}
        for probe in read_table(self.folder / "die/robust/probes.csv"):
            self.assertLess(abs(float(probe["mean"]) - truth.pop(probe["name"])),
                            3 * float(probe["std"]))
        self.assertFalse(truth)

    def test_every_case(self) -> None:
        dice = np.random.default_rng(1)
        scipy.io.savemat(self.folder / "iss.mat", {  # a stand-in for the file that is not shipped
            "A": np.diag(-np.linspace(0.1, 1, 8)), "B": dice.normal(size=(8, 3)),
            "C": dice.normal(size=(3, 8))})
        for path in sorted((SOURCE / "runs").rglob("*.yaml")):
            with self.subTest(str(path)):
                case = path.read_text()
                script = "\n".join(line + ("" if "gmsh" in line else shrinking_options(case))
                                   for line in re.findall(r"^#   (\S.*)", case, re.M))
                self.assertIn(str(path.relative_to(SOURCE)), script)
                self.assertIn("Results are in", self.shell(script))

    def test_links_lead_somewhere(self) -> None:
        for page in [SOURCE / "README.md", *(SOURCE / "docs").glob("*.md")]:
            for target in re.findall(r"\]\((?!https?:)([^)# ]+)[)#]", page.read_text()):
                with self.subTest(f"{page.name}: {target}"):
                    self.assertTrue((page.parent / target).exists())
