# 8-bit floats with one scale for each square block, as in DeepSeek-V3, to bf16. Blocks at the edges may be smaller.
param side = config("quantization_config.weight_block_size.0", 128)

# The condition passes over the layers that were not quantised. A quantised one without its scales is an error.
rule if small is float8_e4m3fn {
  input small = "{layer}.weight": float8_e4m3fn[rows, columns]
  input scales = "{layer}.weight_scale_inv": [(rows + side - 1) // side, (columns + side - 1) // side]
  let factors = scales |> cast(f32) |> pull(i: rows, j: columns -> i // side, j // side)
  output "{layer}.weight" = zip(w: small |> cast(f32), factor: factors -> w * factor) |> cast(bf16)
}

optional drop config("quantization_config")
