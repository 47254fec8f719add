# Split a fused attention weight in which each group of query heads is followed by its key and value.
param groups = 2
param queries = 3  # in each group
input fused: [groups*(queries + 2)*depth, width]
let heads = fused |> reshape(groups, queries + 2, depth, width)
output q = heads |> slice(:, :queries) |> reshape(-1, width)
output k = heads |> slice(:, -2) |> reshape(-1, width)
output v = heads |> slice(:, -1) |> reshape(-1, width)
