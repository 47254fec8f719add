# Unfold a batch so that a convolution becomes one matrix product: a row for each place of the kernel.
param kernel = 3
param stride = 2
input batch: [n, height, width, channels]
output rows = batch
  |> pad(1, kernel // 2, kernel // 2) |> window(1, kernel, step=stride)
  |> pad(2, kernel // 2, kernel // 2) |> window(2, kernel, step=stride)
  |> rearrange("n y x c dy dx -> (n y x) (dy dx c)")
