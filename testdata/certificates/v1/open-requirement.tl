input x: [m, n]
assert x |> pull(i: m -> i, i + 2) == x |> pull_flat(k: [m] -> k*(n + 1) + 2)
