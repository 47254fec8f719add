input x: f32[n]
output y = x |> map(v -> max(v, 0.5) * n) |> flip() |> cast(f16)
assert y == x |> flip() |> map(v -> max(v, 0.5) * n) |> cast(f16)
