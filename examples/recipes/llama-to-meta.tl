# Llama, from a Hugging Face folder to Meta's names and layout: llama-from-meta.tl, backwards.
param head_size = config("head_dim", config("hidden_size") / config("num_attention_heads"))

optional drop "{attention}.rotary_emb.inv_freq"  # computed from the config

rule {
  input halved = "model.layers.{i:int}.self_attn.{which:q|k}_proj.weight": [heads*head_size, width]
  output "layers.{i}.attention.w{which}.weight" = halved
    |> rearrange("(head member pair) w -> (head pair member) w", head=heads, member=2)
}

rename "model.layers.{i:int}.self_attn.{which:v|o}_proj.weight" -> "layers.{i}.attention.w{which}.weight"
rename "model.layers.{i:int}.input_layernorm.weight" -> "layers.{i}.attention_norm.weight"
rename "model.layers.{i:int}.post_attention_layernorm.weight" -> "layers.{i}.ffn_norm.weight"
rename "model.layers.{i:int}.mlp.gate_proj.weight" -> "layers.{i}.feed_forward.w1.weight"
rename "model.layers.{i:int}.mlp.up_proj.weight" -> "layers.{i}.feed_forward.w3.weight"
rename "model.layers.{i:int}.mlp.down_proj.weight" -> "layers.{i}.feed_forward.w2.weight"
rename "model.embed_tokens.weight" -> "tok_embeddings.weight"
rename "model.norm.weight" -> "norm.weight"
optional rename "lm_head.weight" -> "output.weight"
