input x: u8[4, 6]
output y = x |> roll(1, 2) |> pad(0, 1, 1) |> permute()
