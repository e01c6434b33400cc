"""What three ranks write opens in meshio, h5py and SciPy, with the right names and values."""

from xml.etree import ElementTree

import h5py
import meshio
import numpy as np
import scipy.io
from dense_plate import DIFFUSIVITY, DensePlate, DensePosterior
from numpy.testing import assert_allclose, assert_array_equal
from sandbox import Sandbox

BACKCAST = "mpirun -n 3 backcast"
PLATE = "-options_file runs/plate/case.yaml -box 9,7"


class Readers(Sandbox):
    def test_posterior_and_forecast(self) -> None:
        self.shell(f"{BACKCAST} infer {PLATE} -samples 1 -forecast 0.5,1 -out vtu\n"
                   f"{BACKCAST} infer {PLATE} -samples 1 -format xdmf -out xdmf")
        for form in ("vtu", "xdmf"):
            mesh = meshio.read(self.folder / form / f"posterior.{form}")
            self.assertEqual(set(mesh.point_data), {"mean", "std", "prior_std", "sample_1"})
            plate = DensePlate(mesh, self.folder / "runs/plate/sensors.csv")
            posterior = DensePosterior(plate, self.folder / "runs/plate/data.csv")
            posterior.expect(mesh)
        with h5py.File(self.folder / "xdmf/posterior.h5") as file:
            assert_array_equal(file["fields/mean"][:].ravel(), mesh.point_data["mean"].ravel())

        frames = ElementTree.parse(self.folder / "vtu/forecast.pvd").findall("*/DataSet")
        self.assertEqual([frame.attrib["timestep"] for frame in frames], ["0.5", "1"])
        for frame in frames:
            posterior.expect(meshio.read(self.folder / "vtu" / frame.attrib["file"]),
                             float(frame.attrib["timestep"]))

    def test_quadratic_cells(self) -> None:
        self.shell("printf 'name,x,y,z\\na,0.5,0.5,0.5\\n' > one.csv")
        # VTK's numbers of some nodes, with the corners that each lies between.
        for cells, kind, between in (
                ("simplex", "tetra10", {4: [0, 1], 6: [0, 2], 8: [1, 3], 9: [2, 3]}),
                ("tensor", "hexahedron27", {11: [0, 3], 18: [2, 6], 20: [0, 7], 23: [2, 7]})):
            for form in ("vtu", "xdmf"):
                self.shell(f"{BACKCAST} simulate -box 3,2,2 -box_cells {cells} -degree 2 "
                           "-insulated all -truth 'x+2*y*z' -sensors one.csv -times 1 "
                           f"-noise_std 0 -format {form}")
                mesh = meshio.read(self.folder / f"out/truth.{form}")
                x, y, z = mesh.points.T
                assert_allclose(mesh.point_data["truth"].ravel(), x + 2 * y * z, atol=1e-14)
                nodes = mesh.points[mesh.cells_dict[kind]]
                for node, corners in between.items():
                    assert_allclose(nodes[:, node], nodes[:, corners].mean(axis=1), atol=1e-14)

    def test_balanced_model(self) -> None:
        self.shell(f"{BACKCAST} reduce {PLATE} -method btq -rank 6")
        matlab = scipy.io.loadmat(self.folder / "out/reduced.mat")
        with h5py.File(self.folder / "out/model.h5") as file:
            mesh = meshio.Mesh(file["mesh/points"][:], {"triangle": file["mesh/cells"][:]})
            plate = DensePlate(mesh, self.folder / "runs/plate/sensors.csv")
            self.assertEqual(list(file["sensors/names"].asstr()), list(plate.sensors))
            assert_allclose(file["nodes/prior_variance"][:].ravel(),
                            plate.at_nodes((plate.factor**2).sum(axis=1)), rtol=1e-5)
            for name in ("A", "B", "C", "W", "V", "hankel"):
                assert_array_equal(file["reduced"][name][:].ravel(), matlab[name].ravel())
        trial, test = matlab["W"][plate.inner], matlab["V"][plate.inner]
        assert_allclose(test.T @ plate.mass @ trial, np.eye(6), atol=1e-8)
        assert_allclose(matlab["A"], -DIFFUSIVITY * test.T @ plate.stiffness @ trial, atol=1e-8)
        assert_allclose(matlab["C"], np.array(list(plate.sensors.values())) @ trial, atol=1e-10)
