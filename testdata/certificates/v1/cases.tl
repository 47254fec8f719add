input x: [n, 8]
assert x |> pull(r: n, i: 8 -> r, i*i*i % 8) == x |> pull(r: n, i: 8 -> r, i * (i & 1))
