// The square (-1, 1)^2 less a quarter, with cells that shrink towards the inner corner.
//   gmsh -2 lshape.geo
DefineConstant[smallest = 0.02];
Point(1) = {0, 0, 0};
Point(2) = {1, 0, 0};
Point(3) = {1, 1, 0};
Point(4) = {-1, 1, 0};
Point(5) = {-1, -1, 0};
Point(6) = {0, -1, 0};
For i In {1:6}
  Line(i) = {i, i % 6 + 1};
EndFor
Curve Loop(1) = {1:6};
Plane Surface(1) = {1};
Physical Surface("plate") = {1};
Field[1] = MathEval;
Field[1].F = Sprintf("min(0.2, %g + 0.8 * sqrt(x^2 + y^2))", smallest);
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.RandomFactor = 1e-13;  // the default perturbs points too much for the smallest cells
