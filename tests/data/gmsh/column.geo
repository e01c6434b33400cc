// A column of skewed hexahedra, or of prisms, that grows downwards.
Point(1) = {0, 0, 0};
Point(2) = {2, 0, 0};
Point(3) = {1.5, 1, 0};
Point(4) = {0, 1.5, 0};
For i In {1:4}
  Line(i) = {i, i % 4 + 1};
EndFor
Curve Loop(1) = {1:4};
Plane Surface(1) = {1};
Transfinite Curve{1:4} = 3;
Transfinite Surface{1};
If (!Exists(prisms))
  Recombine Surface{1};
EndIf
solid() = Extrude{0, 0, -1}{Surface{1}; Layers{2}; Recombine;};
Physical Volume("column") = {solid(1)};
Physical Surface("top") = {1};
Physical Surface("bottom") = {solid(0)};
