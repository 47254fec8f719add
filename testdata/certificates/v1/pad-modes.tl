input x: [n]
assert x |> pad(0, 1, 1, mode="edge") == x |> pad(0, 1, 1, mode="symmetric")
