input x: [n]
let pairs = x |> reshape(-1, 2)
assert x |> roll(0, n // 2) |> roll(0, n // 2) == x
