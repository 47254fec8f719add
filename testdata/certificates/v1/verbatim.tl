input x: [3, 4]
output y = x |> permute() |> pull_flat(k: [12] -> 5*k % 12)
