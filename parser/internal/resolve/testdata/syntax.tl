# Programs that the parser refuses. "---" ends a program, and "###" gives a part of the message for its line.
input x ### the program has no output and no assert
---
inptu x ### expected a statement or |>, found "inptu"; did you mean input?
---
input x
y = x ### write let or output before the name
---
input x output y x ### expected "=", found "x"
---
input x output = x ### expected a name, found "="
---
input input ### expected a name, found the reserved word "input"
---
input x output y = ### expected a tensor, found the end of the text
---
input x output y = x |> ### expected a step, found the end of the text
---
param n = ### expected an expression, found the end of the text
---
input x assert x = x ### expected "==", found "="
---
input x: output y = x ### expected a type or a shape after ":"
---
input x: i4[n] output y = x ### int4
---
input x: [n m] output y = x ### expected "," or "]", found "m"
---
input x: [2n] output y = x ### "2n" is not a number; write 2*n for a product
---
input x: [010] output y = x ### a number cannot start with 0
---
input x: [..., n, ...] output y = x ### a shape can have only one "..."
---
input x: [n, 2.5] output y = x ### a size is an integer, but 2.5 is a float
---
input x: [99999999999999999999] output y = x ### does not fit 64 bits
---
input w: [h, w] output y = w ### w is already defined, as a tensor on line
---
input x: [n] param m = n output y = x ### n is a size, but only numbers and params can stand here
---
input x output y = z ### z is used before its definition on line
let z = x
---
input image output y = imgae ### imgae is not defined; did you mean image?
---
input x output y = x |> reshape(n, -1) ### n is not defined; a size is named in an input's shape
---
input x: [n] output y = n ### n is a size, but a tensor is needed here
---
input x output y = x |> roll(0, x) ### x is a tensor, but a number is needed here
---
input x output y = x |> permute(1, 0 ### this "(" is never closed
output z = x
---
input x output y = x |> permute(1, 0)) ### this ")" closes nothing
---
input x output y = x |> permute(1, 0] ### this "]" does not match the "("
---
input x output y = x |> permute(1 0) ### expected "," or ")", found "0"; write permute(2, 0, 1)
---
input x output y = x |> permute(1,, 0) ### expected an expression, found ","
---
input x output y = x | flip() ### write |> before each step
---
input x output y = x flip() ### write |> before each step
---
input x output y = x.permute(1, 0) ### write x |> step(…)
---
input x output y = x[1:] ### write x |> slice(…)
---
input x output y = x + x ### write map(v -> …) or zip
---
input x output y = x // flipped ### a comment starts with #
---
input x; output y = x ### a line break is white space
---
input x output y = flip(x) ### a step follows its tensor
---
input x output y = concatenate(0, x, x) ### write concat(axis, a, b)
---
input x output y = x |> transpose(1, 0) ### there is no step transpose; write permute
---
input x output y = x |> T ### there is no step T; write permute
---
input x output y = x |> premute(1, 0) ### did you mean permute?
---
input x output y = x |> flatten ### flatten needs round brackets
---
input x output y = x |> sqrt() ### write map(v -> sqrt(v
---
input x output y = x |> concat(0, x) ### concat starts a chain
---
input x output y = concat(x, x) ### the axis comes first; write concat(axis, a, b)
---
input x output y = concat([x, x], axis=0) ### write concat(axis, a, b)
---
input x output y = stack(0) ### stack needs a tensor
---
output y = full([2], 0) ### expected a type and a shape, found "["; write full(f32[n, m], 0.5)
---
input x output y = zip(x, x -> x) ### expected ":", found ","; write zip(u: a, v: b -> u + v)
---
input x output y = x |> map(v * 2) ### expected "->", found "*"; write map(v -> 2*v)
---
input x output y = x |> map(v => v) ### write ->
---
input x output y = x |> map(v -> v ** 2) ### write n*n for a square
---
input x output y = x |> map(v -> exp(v)) ### there is no function exp; the functions are abs, ceil, floor, max, min, round, sqrt, where
---
input x output y = x |> map(v -> clip(v, 0, 1)) ### write min(max(v, low), high)
---
input x output y = x |> map(v -> 0 < v < 1) ### comparisons do not chain
---
input x output y = x |> map(v -> v > 0 and v < 1) ### "and" cannot stand in a value
---
input x output y = x |> map(v -> where(v, 1)) ### where takes 3 arguments, not 2
---
input x output y = x |> take(0, [1, 0]) ### name a literal first
---
input x output y = x |> take(0) ### expected ",", found ")"; write take(axis, indices)
---
input x output y = x |> slice(None, 0) ### None is not defined; write reshape
---
input x output y = x |> slice(..., 0, ...) ### slice can have only one "..."
---
input x output y = x |> roll(1) ### roll lacks its argument shift; write roll(axis, shift)
---
input x output y = x |> roll(3, axis=1) ### axis is given twice
---
input x output y = x |> window(0, 3, stride=2) ### window has no argument stride; write window(axis, size, step=1)
---
input x output y = x |> flatten(1) ### too many arguments
---
input x output y = x |> pad(0, (1, 1), 0) ### expected a number or a size, found a list
---
input x output y = x |> pad(0, 1, 1, mode="circular") ### not "circular"; write "wrap"
---
input x output y = x |> pad(0, 1, 1, mode="edge", value=1) ### takes no value
---
input x output y = x |> cast(np.float32) ### without a prefix such as np.
---
input x: [n] output y = x |> roll(0, n & 1) ### "&" cannot stand in a size
---
input x: [n] output y = x |> pull(i: n -> i / 2) ### write // to divide an index
---
input x: [n] output y = x |> pull(i: n, i: n -> i) ### pull binds i twice
---
input x: [n] output y = x |> pull(i: n, j: i -> i) ### i is not defined
---
input x: [n] output y = x |> pull(i: n -> i + not i) ### write (not …)
---
input x: [n] output y = x |> pull(i -> i) ### expected ":", found "->"; write pull(i: n, j: m -> j, i)
---
input x: [n] output y = x |> pull_flat(k: [n] -> k, k) ### pull_flat maps one index to one index
---
const t = [[1, 2], [3]] output y = t ### the const is ragged
---
const t = [1, [2]] output y = t ### expected a number
---
input x output y = x |> rearrange("a b -> b a) ### this string has no closing quote
  |> rearrange("a b -> b a")
---
input x output y = x |> rearrange(a, b) ### rearrange needs a pattern in quotes
---
input x output y = x |> rearrange("a b") ### the pattern lacks "->"
---
input x output y = x |> rearrange("a, b -> b, a") ### unexpected "," in the pattern
---
input x output y = x |> rearrange("(a b -> b a") ### the pattern lacks a ")"
---
input x output y = x |> rearrange("a a -> a") ### a stands twice
---
input x output y = x |> rearrange("a b -> a") ### b is only on the left
---
input x output y = x |> rearrange("a -> a b") ### repeat makes new axes
---
input x output y = x |> rearrange("row col -> col rwo") ### did you mean row?
---
input x output y = x |> rearrange("(a 2) (b 2) -> 2 2 a b") ### it is not clear which 2 is which
---
param h = 2 input x output y = x |> rearrange("(h d) -> d h") ### one size cannot give both h and d
---
input x output y = x |> rearrange("(head d) -> d head", heads=2) ### the pattern has no axis heads; did you mean head?
---
input x output y = x |> repeat("a -> a r") ### the new axis r needs a size
---
input x output y = x |> repeat("a -> ... a") ### "..." is only on the right
---
input x output y = x $ ### unexpected character '$'
