#!/bin/sh
# Remakes the meshes of this folder. The tests do not need Gmsh.
set -e
cd "$(dirname "$0")"
mesh() { gmsh -v 2 "$@"; }
for format in 22 41; do
  mesh -2 quarter.geo -format msh$format -o text$format.msh
  mesh -2 quarter.geo -format msh$format -bin -o binary$format.msh
done
mesh -2 quarter.geo -format msh40 -o text40.msh
mesh -2 quarter.geo -order 2 -o order2.msh
mesh -2 quarter.geo -save_parametric -o parametric.msh
mesh -2 quarter.geo -save_all -format msh22 -o ungrouped.msh
mesh -2 quarter.geo -part 2 -o partitioned.msh
mesh -2 quarter.geo -setnumber curves_only 1 -o curves.msh
mesh -2 quarter.geo -string "Mesh.RecombineAll = 1; Mesh.RecombinationAlgorithm = 0;" -o mixed.msh
mesh -3 column.geo -o hexahedra.msh
mesh -3 column.geo -setnumber prisms 1 -o prisms.msh
mesh -2 column.geo -o skin.msh
