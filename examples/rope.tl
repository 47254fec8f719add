# Convert a projection between the two conventions for rotary embeddings. In each head, rows that
# rotate together are neighbours before, and half a head apart after.
param heads = 4
input weight: [heads*pairs*2, width]
output halves = weight |> rearrange("(head pair part) w -> (head part pair) w", head=heads, part=2)
