#!/usr/bin/env bash
# Times the generated Go and C of the examples beside loops written by hand, on one core, and checks
# that they give the same bytes. Each line has the best time of both, and generated over hand-written.
#
# Usage: compare.sh TLC [SECONDS for each shape]
set -euo pipefail
tlc=$(realpath "$1")
seconds=${2:-0.05}
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for example in bit-reversal im2col merge-heads padded-blocks paged-cache patches pixel-shuffle rope \
	split-qkv stft-frames unpack-nibbles windows; do
	compile=("$tlc" compile "$here/../../examples/$example.tl")
	[ $example != rope ] || compile+=(--set head_size=128)
	"${compile[@]}" --emit go -o "$example.go"
	"${compile[@]}" --emit c >>examples.h
done
cp "$here/testdata/byhand.go" .
go build -o go ./*.go
for level in O2 O3; do
	cc "-$level" -I. -o "$level" "$here/testdata/byhand.c"
done

for build in go O2 O3; do
	echo "== $build"
	grep '^[a-z]' "$here/testdata/shapes.txt" | "./$build" "$seconds"
done
