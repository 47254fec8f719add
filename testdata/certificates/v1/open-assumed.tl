input x: [n]
output y = x |> pull(i: n -> i*i % (n + 1))
