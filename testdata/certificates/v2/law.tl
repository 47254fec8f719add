size n
def tiles(total) = (total + 3) // 4
assert all(i: n -> i // 4 < (n + 3) // 4 and tiles(n) <= n)
