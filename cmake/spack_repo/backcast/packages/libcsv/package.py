"""The one dependency that Spack's own repository lacks."""

from spack.package import depends_on, license, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class Libcsv(AutotoolsPackage):
    """A small C library that reads and writes CSV."""

    git = "https://github.com/rgamble/libcsv.git"
    force_autoreconf = True

    license("LGPL-2.1-or-later")

    version("master", branch="master")

    depends_on("c", type="build")
    depends_on("autoconf", type="build")
    depends_on("automake", type="build")
    depends_on("libtool", type="build")
