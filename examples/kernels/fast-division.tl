# A multiplication and a shift divide every 31-bit number by d.
param d = 12
param bits = 4  # enough for d <= 1 << bits
def multiplier(shift) = ((1 << shift) + d - 1) // d
assert all(x: 1 << 31 -> x*multiplier(31 + bits) >> 31 + bits == x // d)
