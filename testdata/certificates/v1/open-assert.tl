input x: [n]
assert x |> roll(0, 3) == concat(0, x |> slice(-3:), x |> slice(:-3))
