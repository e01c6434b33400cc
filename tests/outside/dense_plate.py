"""The model of runs/plate by dense algebra, which shares nothing with the program."""

import csv
from pathlib import Path

import meshio
import numpy as np
import scipy.linalg

DIFFUSIVITY = 0.05
NOISE = 0.01
PRIOR_SCALE = 10


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


class DensePlate:
    """Linear elements on the triangles of a result file. Vectors hold the inner nodes."""

    def __init__(self, mesh: meshio.Mesh, sensors: Path) -> None:
        points, cells = mesh.points[:, :2], mesh.cells_dict["triangle"]
        self.inner = np.all((points > 1e-9) & (points < 1 - 1e-9), axis=1)
        corners = np.concatenate([np.ones((len(cells), 3, 1)), points[cells]], axis=2)
        hats = np.linalg.inv(corners)  # the coefficients of 1, x and y, a column per corner
        mass, stiffness = np.zeros((2, len(points), len(points)))
        for cell, hat, area in zip(cells, hats, abs(np.linalg.det(corners)) / 2):
            mass[np.ix_(cell, cell)] += area * (1 + np.eye(3)) / 12
            stiffness[np.ix_(cell, cell)] += area * hat[1:].T @ hat[1:]
        self.mass = mass[np.ix_(self.inner, self.inner)]
        self.stiffness = stiffness[np.ix_(self.inner, self.inner)]

        self.sensors = {}
        for sensor in read_table(sensors):
            weights = np.array([1, float(sensor["x"]), float(sensor["y"])]) @ hats
            holder = weights.min(axis=1).argmax()
            row = np.zeros(len(points))
            row[cells[holder]] = weights[holder]
            self.sensors[sensor["name"]] = row[self.inner]

        self.eigenvalues, modes = scipy.linalg.eigh(self.stiffness, self.mass)
        self.factor = modes * PRIOR_SCALE / self.eigenvalues

    def at_nodes(self, values: np.ndarray) -> np.ndarray:
        result = np.zeros(len(self.inner))
        result[self.inner] = values
        return result

    def fading(self, time: float) -> np.ndarray:
        return np.exp(-DIFFUSIVITY * self.eigenvalues * time)


class DensePosterior:
    """From the filled cells of a log that has a column per sensor."""

    def __init__(self, plate: DensePlate, log: Path) -> None:
        self.plate = plate
        readings = {(float(row["time"]), name): float(row[name])
                    for row in read_table(log) for name in plate.sensors if row.get(name)}
        seen = {name: row @ plate.factor for name, row in plate.sensors.items()}
        forward = np.array([seen[name] * plate.fading(time) for time, name in readings])
        values = np.array(list(readings.values()))
        orthogonal, root = np.linalg.qr(np.vstack([forward / NOISE, np.eye(forward.shape[1])]))
        self.spread = np.linalg.inv(root)
        self.centre = self.spread @ (orthogonal[:len(values)].T @ values / NOISE)
        self.residuals = dict(zip(readings, values - forward @ self.centre))
        self.tau = scipy.linalg.svdvals(forward / NOISE)

    def expect(self, mesh: meshio.Mesh, time: float = 0) -> None:
        """Asserts that the fields are within the default -tol."""
        lift = self.plate.factor * self.plate.fading(time)
        std = np.linalg.norm(lift @ self.spread, axis=1)
        for name, exact in (("mean", lift @ self.centre), ("std", std)):
            error = abs(mesh.point_data[name].ravel() - self.plate.at_nodes(exact))
            assert np.all(error <= 1e-3 * self.plate.at_nodes(std)), (name, error.max())
