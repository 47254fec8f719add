# Overlapping, tapered frames for a short-time Fourier transform, each centred on a multiple of hop.
param hop = 4
input signal: f32[samples]
input taper: f32[length]
let frames = signal |> pad(0, length // 2, length // 2, mode="reflect") |> window(0, length, step=hop)
output tapered = zip(sample: frames, weight: taper -> sample * weight)
