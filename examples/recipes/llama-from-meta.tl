# Llama, from Meta's consolidated.00.pth and params.json to Hugging Face's names and layout.
param head_size = config("head_dim", config("dim") / config("n_heads"))

optional drop "rope.freqs"  # computed from the config

# Rotary embeddings turn rows in pairs. Meta keeps each pair together, and Hugging Face keeps the
# first rows of a head's pairs before the second ones. Keys may have fewer heads than queries.
rule {
  input paired = "layers.{i:int}.attention.w{which:q|k}.weight": [heads*head_size, width]
  output "model.layers.{i}.self_attn.{which}_proj.weight" = paired
    |> rearrange("(head pair member) w -> (head member pair) w", head=heads, member=2)
}

rename "layers.{i:int}.attention.w{which:v|o}.weight" -> "model.layers.{i}.self_attn.{which}_proj.weight"
rename "layers.{i:int}.attention_norm.weight" -> "model.layers.{i}.input_layernorm.weight"
rename "layers.{i:int}.ffn_norm.weight" -> "model.layers.{i}.post_attention_layernorm.weight"
rename "layers.{i:int}.feed_forward.w1.weight" -> "model.layers.{i}.mlp.gate_proj.weight"
rename "layers.{i:int}.feed_forward.w3.weight" -> "model.layers.{i}.mlp.up_proj.weight"
rename "layers.{i:int}.feed_forward.w2.weight" -> "model.layers.{i}.mlp.down_proj.weight"
rename "tok_embeddings.weight" -> "model.embed_tokens.weight"
rename "norm.weight" -> "model.norm.weight"
optional rename "output.weight" -> "lm_head.weight"  # absent where the embeddings are tied
