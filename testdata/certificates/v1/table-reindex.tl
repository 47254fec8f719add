const t = [2, 0, 3, 1]
input x: [4]
output y = x |> reindex(i: 4 -> t[i])
