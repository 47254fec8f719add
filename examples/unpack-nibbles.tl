# Expand 4-bit weights, packed two to a byte with the low half first, and scale each row.
input packed: u8[rows, bytes]
input scales: f32[rows, 1]
let levels = stack(-1, packed |> map(b -> b & 15), packed |> map(b -> b >> 4)) |> reshape(rows, 2*bytes)
output weights = zip(level: levels |> cast(f32), scale: scales -> (level - 8) * scale)
