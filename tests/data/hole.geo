// The unit square with a hole of radius 0.2 at its centre.
SetFactory("OpenCASCADE");
Rectangle(1) = {0, 0, 0, 1, 1};
Disk(2) = {0.5, 0.5, 0, 0.2};
BooleanDifference(3) = {Surface{1}; Delete;}{Surface{2}; Delete;};
rim() = Curve In BoundingBox{0.2, 0.2, -1, 0.8, 0.8, 1};
sides() = Curve{:};
sides() -= rim();
Physical Surface("plate") = {3};
Physical Curve("rim") = {rim()};
Physical Curve("sides") = {sides()};
Mesh.MeshSizeMin = 0.08;
Mesh.MeshSizeMax = 0.08;
