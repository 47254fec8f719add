input x: [2*n]
assert x |> pull(i: 2*n -> i ^ 1) == x |> reshape(n, 2) |> flip(1) |> flatten()
