"""From untidy files to the dense posterior, by every propagator."""

import csv
import random

import meshio
from dense_plate import NOISE, DensePlate, DensePosterior, read_table
from numpy.testing import assert_allclose
from sandbox import Sandbox


class Logs(Sandbox):
    def write(self, name: str, columns: list[str], rows: list[dict[str, str]]) -> None:
        with (self.folder / name).open("w") as file:
            table = csv.DictWriter(file, columns, extrasaction="ignore")
            table.writeheader()
            table.writerows(rows)

    def expect_dense(self, sensors: str, log: str) -> DensePosterior:
        mesh = meshio.read(self.folder / "out/posterior.vtu")
        posterior = DensePosterior(DensePlate(mesh, self.folder / sensors), self.folder / log)
        posterior.expect(mesh)
        residuals = {(float(row["time"]), name): float(cell)
                     for row in read_table(self.folder / "out/residuals.csv")
                     for name, cell in row.items() if name != "time" and cell}
        self.assertEqual(residuals.keys(), posterior.residuals.keys())
        assert_allclose([residuals[key] for key in posterior.residuals],
                        list(posterior.residuals.values()), atol=1e-3 * NOISE)
        return posterior

    def test_gaps_rates_jitter_and_order(self) -> None:
        dice = random.Random(1)
        sensors = read_table(self.folder / "runs/plate/sensors.csv")
        names = [sensor["name"] for sensor in sensors]
        rows = read_table(self.folder / "runs/plate/data.csv")
        for i, row in enumerate(rows):
            row["time"] = repr(float(row["time"]) + dice.uniform(-0.002, 0.002))
            for j, name in enumerate(names):
                if j == 0 or dice.random() < 0.2 or (j % 2 == 0 and i % 3 != 0):
                    row[name] = ""
        self.write("log.csv", ["time", *names], rows)
        self.write("shuffled.csv", dice.sample(["time", *names[1:]], 16), dice.sample(rows, 100))
        self.write("fewer.csv", ["y", "name", "x"], dice.sample(sensors[1:], 15))

        infer = "backcast infer -options_file runs/plate/case.yaml -box 20,20"
        for command in (f"{infer} -data log.csv",
                        f"mpirun -n 3 {infer} -data shuffled.csv -sensors fewer.csv"):
            self.shell(command)
            self.expect_dense("runs/plate/sensors.csv", "log.csv")

    def test_the_propagators_agree_on_the_crowd(self) -> None:
        crowd = "-options_file runs/crowd/case.yaml -box 12,12 -times 0.1:0.1:2"
        self.shell(f"backcast simulate {crowd} -out log")
        self.shell("grep -v ^times runs/crowd/case.yaml > runs/crowd/logged.yaml")
        for propagator, digits in (("krylov", 1e-6), ("modal", 1e-6), ("ts", 1e-3)):
            with self.subTest(propagator):
                self.shell("backcast infer -options_file runs/crowd/logged.yaml -box 12,12 "
                           f"-data log/data.csv -propagator {propagator}")
                tau = self.expect_dense("runs/crowd/sensors.csv", "log/data.csv").tau
                spectrum = read_table(self.folder / "out/spectrum.csv")
                assert_allclose([float(row["value"]) for row in spectrum[:50]], tau[:50], digits)
