# Convert a projection between the two conventions for rotary embeddings. In each head, rows that
# rotate together are neighbours before, and half a head apart after.
# Queries and keys may have different numbers of heads, so the param is the size of one, which they share.
param head_size
input weight: [heads*head_size, width]
output halves = weight |> rearrange("(head pair part) w -> (head part pair) w", head=heads, part=2)
