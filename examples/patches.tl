# Cut an image into square patches, one to a row: the first step of a vision transformer.
param side = 4
input image: [rows*side, columns*side, channels]
output patches = image |> rearrange("(r y) (c x) ch -> (r c) (y x ch)", y=side, x=side)
