"""The Spack recipe. It builds the checkout that holds it."""

from pathlib import Path

from spack.package import depends_on, license, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Backcast(CMakePackage):
    """Bayesian inference of the initial state of a linear system."""

    git = Path(__file__).resolve().parents[5].as_uri()

    license("BSD-2-Clause")

    version("main", branch="main")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("mpi")
    depends_on("petsc@3.18: +mpi +double ~complex +hypre +mumps +suite-sparse")
    depends_on("slepc@3.18:")
    depends_on("openblas")  # with LAPACKE
    depends_on("suite-sparse")
    depends_on("hdf5 +mpi")
    depends_on("eigen@3.4")
    depends_on("fmt@9: +pic")
    depends_on("nlohmann-json@3.11:")

    depends_on("boost@1.74:")
    depends_on("date")
    depends_on("libcerf")
    depends_on("libcsv")
    depends_on("libpng")
    depends_on("matio +hdf5")
    depends_on("muparser@2.3:")
    depends_on("utf8proc")
    depends_on("zlib-api")
    depends_on("random123")
    depends_on("yaml-cpp@0.7:")

    def cmake_args(self) -> list[str]:
        return [self.define("BACKCAST_TESTS", False)]
