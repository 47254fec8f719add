# Mixtral is published with three matrices for each expert. transformers computes with two tensors
# for each layer, whose first axis runs over the experts.
param experts = config("num_local_experts")

rename "{layer}.block_sparse_moe.gate.weight" -> "{layer}.mlp.gate.weight"
rule {
  input gate = "{layer}.block_sparse_moe.experts.{#e:experts}.w1.weight": [experts, inner, width]
  input up   = "{layer}.block_sparse_moe.experts.{#e:experts}.w3.weight": [experts, inner, width]
  input down = "{layer}.block_sparse_moe.experts.{#e:experts}.w2.weight": [experts, width, inner]
  output "{layer}.mlp.experts.gate_up_proj" = concat(1, gate, up)
  output "{layer}.mlp.experts.down_proj" = down
}
