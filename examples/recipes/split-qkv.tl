# Phi-3 to Llama. Phi-3 has the queries, keys and values in one matrix, and the gate and up
# projections in another. With the config's edits, transformers loads the result as a Llama.
param heads = config("num_attention_heads")
param key_heads = config("num_key_value_heads", heads)

rule {
  input qkv = "{attention}.qkv_proj.weight": [(heads + 2*key_heads)*size, width]
  output "{attention}.q_proj.weight" = qkv |> slice(:heads*size)
  output "{attention}.k_proj.weight" = qkv |> slice(heads*size:(heads + key_heads)*size)
  output "{attention}.v_proj.weight" = qkv |> slice((heads + key_heads)*size:)
}
rule {
  input gate_up = "{mlp}.gate_up_proj.weight": [2*inner, width]
  output "{mlp}.gate_proj.weight" = gate_up |> slice(:inner)
  output "{mlp}.up_proj.weight" = gate_up |> slice(inner:)
}

set config("model_type") = "llama"
set config("architectures.0") = "LlamaForCausalLM"
optional drop config("auto_map")
