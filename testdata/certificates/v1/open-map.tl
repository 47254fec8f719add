input x: [h, w]
output y = x |> rearrange("(h p) w -> w h p", p=2) |> flatten()
