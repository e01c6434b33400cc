#!/bin/sh
# Writes the heat rod of the SLICOT collection from its formula: A = 0.01 * 201^2 * tridiag(1, -2, 1)
# of order 200, and a C that reads state 133.
cd "$(dirname "$0")" || exit
awk 'BEGIN {
  n = 200; k = 0.01 * (n + 1)^2
  print "%%MatrixMarket matrix coordinate real symmetric"
  print n, n, 2 * n - 1
  for (i = 1; i <= n; i++) { print i, i, -2 * k; if (i < n) print i + 1, i, k }
}' > a.mtx
printf '%%%%MatrixMarket matrix coordinate real general\n1 200 1\n1 133 1\n' > c.mtx
