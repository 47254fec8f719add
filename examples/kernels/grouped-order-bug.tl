# Program ids walk the tiles of a product in bands of 8 rows, as if every band were full.
input tiles: [m, n]
def top(pid) = pid // (8*n) * 8
def row(pid) = top(pid) + pid % 8
def column(pid) = pid % (8*n) // 8
output order = tiles |> reindex(pid: m*n -> row(pid), column(pid))
