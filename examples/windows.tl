# Shifted attention windows: move the image by half a window, wrapping round, then cut it up.
param side = 4
input features: [rows*side, columns*side, channels]
output windows = features
  |> roll(0, -(side // 2)) |> roll(1, -(side // 2))
  |> rearrange("(r y) (c x) ch -> (r c) (y x) ch", y=side, x=side)
