input x: f32[2, 3]
let once = concat(0, x, x |> flip())
output y = concat(0, once, x) |> pad(1, 1, 1) |> pad(0, 2, 0) |> pad(1, 0, 1)
