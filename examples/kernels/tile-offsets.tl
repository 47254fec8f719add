# A tile of 128 rows and 64 columns, masked at the edges, stays inside a matrix of any size.
size rows, columns
def offset(r, c) = r*columns + c
assert all(tr: (rows + 127) // 128, tc: (columns + 63) // 64, i: 128, j: 64 ->
  tr*128 + i >= rows or tc*64 + j >= columns or offset(tr*128 + i, tc*64 + j) < rows*columns)
