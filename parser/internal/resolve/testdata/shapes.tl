# Programs that the resolver refuses, in the form of syntax.tl.
param heads ### give one with --set heads=N
input x: [heads] output y = x
---
input x: [2, 3] output y = x |> permute(0) ### permute lists 1 axis, but must list every axis of [2, 3]
---
input x: [2, 3] output y = x |> permute(1, -1) ### permute names axis 1 of [2, 3] twice
---
input x: [2, 3] output y = x |> flip(2) ### axis 2 is out of range for flip on [2, 3]
---
input x: [] output y = x |> roll(0, 1) ### the shape [] has none
---
input x: [2, 3]
output y = x
  |> flip()
  |> reshape(4, 2) ### cannot reshape [2, 3] into [4, 2]: they have 6 and 8 elements
---
input x: [2, 3] output y = x |> reshape(4, -1) ### 6 elements are not a multiple of 4
---
input x: [n, 3] output y = x |> reshape(n, 4) ### they have 3*n and 4*n elements
---
input x: [2*n + 1] output y = x |> reshape(2, -1) ### 2*n + 1 elements are not a multiple of 2
---
input x: [0, 3] output y = x |> reshape(0, -1) ### the -1 could be anything
---
input x: [2, 3] output y = x |> reshape(-1, -1) ### only one -1
---
input x: [2, 3] output y = x |> reshape(-2, -3) ### a size must be 0 or more, but is -2
---
input x: [2, 3] output y = x |> broadcast(2, 6) ### axis 1 has size 3, which is neither 6 nor 1
---
input x: [1, 3] output y = x |> broadcast(3) ### which has fewer axes
---
input x: [7 / 2] output y = x ### 7 / 2 leaves a remainder; write // to round down
---
input x: [n] output y = x |> roll(0, n // (n - n)) ### the divisor in n // (n - n) must be positive, but is 0
---
input x: [1 << -1] output y = x ### cannot be negative
---
input x: [1 << 99999999999] output y = x ### 1 << 99999999999 does not fit 64 bits
---
input x: [n << 99999999999] output y = x ### does not fit 64 bits
---
input x: f32[1] output y = x |> broadcast(1 << 31, 1 << 31) ### its size in bytes does not fit 64 bits
---
input x: [5] output y = x |> slice(:6) ### 6 is out of range for axis 0 of [5]; bounds are not clamped
---
input x: [n] output y = x |> slice(n) ### n is out of range for axis 0 of [n]
---
input x: [5] output y = x |> slice(::0) ### a step of 0
---
input x: [5] output y = x |> slice(0, ..., 0) ### slice has 2 subscripts, but [5] has 1 axis
---
input x: [5] output y = x |> pad(0, -1, 0) ### a pad width must be 0 or more
---
input x: [0] output y = x |> pad(0, 1, 0, mode="wrap") ### has nothing to pad with
---
input x: [5] output y = x |> window(0, 6) ### a window of 6 does not fit axis 0 of [5]
---
input x: [5] output y = x |> window(0, 2, step=0) ### a window's step must be 1 or more
---
input x: f32[5] output y = x |> take(0, x) ### indices are integers, but the table is f32[5]
---
const t = [[0]] input x: [5] output y = x |> pull(i: 1 -> t[i]) ### t has the shape [1, 1], so it takes 2 subscripts, not 1
---
input x: [2, 3] output y = x |> pull(i: 2 -> i) ### pull gives 1 index, but needs one for each axis of [2, 3]
---
input x: [2, 3] output y = x |> rearrange("a b c -> c b a") ### "a b c", does not match the 2 axes of [2, 3]
---
input x: [2, 9] output y = x |> rearrange("a (b c) -> c b a", c=2) ### axis 1 of [2, 9] has size 9, but the pattern's (b c) needs a multiple of 2
---
input x: [2, 9] output y = x |> rearrange("a b -> b a", a=3) ### the pattern's (a) is 3
---
input a: u8[2] input b: i8[2] output y = concat(0, a, b) ### cannot concat u8[2] and i8[2]: the element types differ
---
input a: [2, 3] input b: [2, 4] output y = concat(0, a, b) ### the sizes of axis 1 differ
---
input a: [2] input b: [3] output y = stack(0, a, b) ### cannot stack [2] and [3]
---
input a: [2] input b: [3] output y = zip(u: a, v: b -> u + v) ### the sizes 2 and 3 differ, and neither is 1
---
input a: u8[2] input b: f32[2] output y = zip(u: a, v: b -> u + v) ### u is u8[2] and v is f32[2]; cast one
---
input a: bool[2] input b: f32[2] output y = zip(u: a, v: b -> u*v) ### two element types
---
input a: u8[2] input b: f32[2] assert a == b ### the assert compares u8[2] with f32[2]
---
input x: u8[2] output y = x |> map(v -> v / 255) ### write // to round down, or cast(f32) first
---
input x: f32[2] output y = x |> map(v -> v % 2) ### "%" is for integers, not f32
---
input x: bool[2] output y = x |> map(v -> v + 1) ### bool has none
---
input x: c64[2] output y = x |> map(v -> -v) ### c64 has none
---
input x: u8[2] output y = x |> map(v -> v + 256) ### 256 does not fit u8
---
input x: u8[2] output y = x |> map(v -> v*0.5) ### 0.5 does not fit u8
---
input x: u8[2] output y = x |> pad(0, 1, 1, value=-1) ### -1 does not fit u8
---
const t = [0.5] output y = t ### 0.5 does not fit i64
---
output y = full(f32[], 1 / 0) ### divides by zero
---
output y = full(f32[], 1 << 99999999999) ### an integer grows past the limit
---
output y = full(f64[], 1 << 2000) ### too large for a float
---
input t: u64[n] assert all(i: n -> t[i] < 1 << 63) ### an all cannot read a u64
---
input t: [n] assert all(i: n -> t[i] < 1 << 63) ### only a table whose type is declared
