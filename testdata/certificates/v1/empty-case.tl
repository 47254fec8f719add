input x: [n]
assert x |> slice(1:-1) |> slice(1:) == x |> slice(2:-1)
