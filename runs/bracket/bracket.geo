// An aluminium block, 80 by 40 by 20 mm, with a bore and a steel pin. Lengths are in metres.
//   gmsh -3 bracket.geo -bin
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 0.08, 0.04, 0.02};
Cylinder(2) = {0.02, 0.02, 0, 0, 0, 0.02, 0.008};
Cylinder(3) = {0.06, 0.02, 0, 0, 0, 0.05, 0.008};
BooleanDifference(4) = {Volume{1}; Delete;}{Volume{2}; Delete;};
BooleanFragments{Volume{3, 4}; Delete;}{}

pin() = Volume In BoundingBox{0.05, 0.01, -1, 0.07, 0.03, 1};
block() = Volume{:};
block() -= pin();
clamp() = Surface In BoundingBox{-1, -1, -1, 0.001, 1, 1};
skin() = Abs(CombinedBoundary{Volume{:};});
skin() -= clamp();

Physical Volume("aluminium") = {block()};
Physical Volume("steel") = {pin()};
Physical Surface("clamp") = {clamp()};
Physical Surface("skin") = {skin()};
Mesh.MeshSizeMax = 0.005;
