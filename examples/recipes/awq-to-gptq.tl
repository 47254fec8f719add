# 4-bit weights, from AWQ's packing to GPTQ's. Both put eight in a 32-bit word. AWQ's eight are
# neighbouring columns, the even ones first. GPTQ's are neighbouring rows, in order.
rule {
  input words = "{layer}.qweight": i32[8*word_rows, word_columns]
  output "{layer}.qweight" = words |> bitcast(uint4)
    |> rearrange("(i row) (j odd pair) -> i (j pair odd) row", row=8, odd=2, pair=4)
    |> bitcast(i32) |> reshape(word_rows, 8*word_columns)
}

# Zero points stay packed by columns, but in order. GPTQ's first format stores each less one, which
# a zero point of 0 would not survive; its second stores them as they are.
rule {
  input words = "{layer}.qzeros": i32[groups, word_columns]
  output "{layer}.qzeros" = words |> bitcast(uint4)
    |> rearrange("g (j odd pair) -> g (j pair odd)", odd=2, pair=4)
    |> bitcast(i32)
}

# GPTQ also names the group of each row.
rule {
  input words = "{layer}.qweight": [word_rows, columns]
  input scales = "{layer}.scales": [groups, columns]
  output "{layer}.qweight" = words
  output "{layer}.scales" = scales
  output "{layer}.g_idx" = arange(i32[groups]) |> repeat("g -> (g row)", row=8*word_rows / groups)
}

set config("quantization_config.quant_method") = "gptq"
set config("quantization_config.checkpoint_format") = "gptq_v2"
set config("quantization_config.sym") = 0
optional drop config("quantization_config.version")
optional drop config("quantization_config.zero_point")
