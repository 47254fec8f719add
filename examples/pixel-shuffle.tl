# Trade channels for resolution, as the last layer of an upscaling network does.
param scale = 2
input coarse: [channels*scale*scale, height, width]
output fine = coarse |> rearrange("(c dy dx) y x -> c (y dy) (x dx)", dy=scale, dx=scale)
