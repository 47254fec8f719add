# Shared memory has 32 banks. With this swizzle, 32 threads that read one column of a tile use them all.
def bank(r, c) = (r*32 + (c ^ r % 32)) % 32
assert all(first: 0.., a: 32, b: a, c: 32 -> bank(first + a, c) != bank(first + b, c))
