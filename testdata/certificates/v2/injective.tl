input x: [n]
assume n % 2 == 1
output y = x |> reindex(i: n -> 2*i % n)
