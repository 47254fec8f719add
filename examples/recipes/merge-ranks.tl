# Meta's Llama 3, from one file for each tensor-parallel rank to whole tensors. Give the source as
# 'consolidated.{}.pth'. For a Hugging Face layout, tlc invert prints the reverse of split-ranks.tl.

# {=r} checks that all ranks have the same norm, and keeps one.
rule {
  input norm = "{=r}/{block}norm.weight"
  output "{block}norm.weight" = norm
}
# The projections back to the model's width were cut by columns, and all other matrices by rows.
rule {
  input parts = "{#r}/{block}.{which:wo|w2}.weight": [ranks, rows, columns]
  output "{block}.{which}.weight" = parts |> permute(1, 0, 2) |> reshape(rows, ranks*columns)
}
rule {
  input parts = "{#r}/{block}{which:wq|wk|wv|w1|w3|tok_embeddings|output}.weight": [ranks, rows, columns]
  output "{block}{which}.weight" = parts |> reshape(ranks*rows, columns)
}
