size n
assume n <= 1 << 15
assert all(i: n, j: n -> i*n + j < n*n)
