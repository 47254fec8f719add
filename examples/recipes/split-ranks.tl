# A Hugging Face Llama, cut for tensor parallelism. Give the target as 'rank{}/' or 'rank{}.safetensors'.
param ranks
param key_heads = config("num_key_value_heads", config("num_attention_heads"))
assume key_heads % ranks == 0  # or a head would be cut in two

# The projections back to the model's width are cut by columns, and all other matrices by rows.
rule {
  input whole = "{block}.{which:o|down}_proj.weight": [rows, ranks*columns]
  output "{#r}/{block}.{which}_proj.weight" = whole |> rearrange("i (r j) -> r i j", r=ranks)
}
rule unless "{r:int}/{done}" if rank(whole) == 2 {
  input whole = "{name}": [ranks*rows, columns]
  output "{#r}/{name}" = whole |> reshape(ranks, rows, columns)
}
# Each rank needs all of a norm.
rule {
  input norm = "{block}norm.weight"
  output "{=r:ranks}/{block}norm.weight" = norm
}
