# Put 16 samples in the order that a radix-2 FFT wants. Unlike pull, reindex must be a bijection.
input samples: [16]
output reversed = samples |> reindex(i: 16 -> (i & 1) << 3 | (i & 2) << 1 | (i & 4) >> 1 | i >> 3)
