// The unit cube, of two materials that meet at x = 0.5.
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 0.5, 1, 1};
Box(2) = {0.5, 0, 0, 0.5, 1, 1};
Coherence;
Physical Volume("left half") = {1};
Physical Volume("right half") = {2};
Physical Surface("start") = Surface In BoundingBox{-0.1, -1, -1, 0.1, 2, 2};
Physical Surface("joint") = Surface In BoundingBox{0.4, -1, -1, 0.6, 2, 2};
Physical Surface("end") = Surface In BoundingBox{0.9, -1, -1, 1.1, 2, 2};
Mesh.MeshSizeMin = 0.17;
Mesh.MeshSizeMax = 0.17;
