# Collect each sequence's keys from a pool of pages. The table is data, so its entries are checked
# when the program runs, before anything is written.
input pool: [pages, page_length, heads, depth]
input table: i32[sequences, pages_each]
output keys = pool |> take(0, table) |> rearrange("seq page slot h d -> seq h (page slot) d")
