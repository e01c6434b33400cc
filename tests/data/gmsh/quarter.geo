// A quarter of the unit disc. Its surface is clockwise and in two groups, and one point is in no cell.
Point(1) = {0, 0, 0, 0.4};
Point(2) = {1, 0, 0, 0.4};
Point(3) = {0, 1, 0, 0.4};
Point(4) = {2, 2, 0, 0.4};
Line(1) = {1, 2};
Circle(2) = {2, 1, 3};
Line(3) = {3, 1};
Curve Loop(1) = {-3, -2, -1};
Plane Surface(1) = {1};
Physical Point("stray") = {4};
Physical Curve("outer arc") = {2};
Physical Curve("wall") = {1, -2, 3};
Physical Curve(7) = {1};
If (!Exists(curves_only))
  Physical Surface("body") = {1};
  Physical Surface("steel") = {1};
EndIf
