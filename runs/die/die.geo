// The section of a long steel die, 120 by 60 mm, with a copper insert and a water channel.
// Lengths are in metres.
SetFactory("OpenCASCADE");
Rectangle(1) = {0, 0, 0, 0.12, 0.06};
Disk(2) = {0.035, 0.025, 0, 0.01};
Rectangle(3) = {0.07, 0, 0, 0.03, 0.02};
BooleanDifference(4) = {Surface{1}; Delete;}{Surface{2}; Delete;};
BooleanFragments{Surface{3, 4}; Delete;}{}

insert() = Surface In BoundingBox{0.06, -1, -1, 0.11, 0.03, 1};
body() = Surface{:};
body() -= insert();

Physical Surface("steel") = {body()};
Physical Surface("copper") = {insert()};
Physical Curve("channel") = {Curve In BoundingBox{0.02, 0.01, -1, 0.05, 0.04, 1}};
Mesh.MeshSizeMax = 0.003;
