# Store a matrix as square tiles. Zeros fill out the last row and the last column of tiles.
param tile = 4
input matrix: [m, n]
output tiles = matrix
  |> pad(0, 0, -m % tile) |> pad(1, 0, -n % tile)
  |> rearrange("(r y) (c x) -> r c y x", y=tile, x=tile)
