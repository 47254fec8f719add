# A claim: index arithmetic written by hand for a kernel equals the readable form, at every size.
input x: [heads, tokens, depth]
output merged = x |> rearrange("h t d -> t (h d)")
assert merged == x |> pull_flat(
  k: [tokens, heads*depth] -> (k // depth % heads * tokens + k // (heads*depth)) * depth + k % depth
)
