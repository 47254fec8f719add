# Program ids walk the tiles of a product in bands of 8 rows. The last band may be short.
input tiles: [m, n]
def top(pid) = pid // (8*n) * 8
def height(pid) = min(m - top(pid), 8)
def row(pid) = top(pid) + pid % (8*n) % height(pid)
def column(pid) = pid % (8*n) // height(pid)
output order = tiles |> reindex(pid: m*n -> row(pid), column(pid))
