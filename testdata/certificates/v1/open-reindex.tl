input x: [m, n]
output y = x |> reindex(i: m, j: n -> i, (j + 1*i) % n)
