input x: f32[9]
input t: i32[5]
output y = x |> take(0, t) |> pad(0, 1, 0) |> pull(i: 200 -> i*i % 6)
