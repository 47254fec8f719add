#!/usr/bin/env bash
# Times `tlc run` transposing a square float32 .npy in the page cache to a new file, beside cp.
#
# Usage: bench/files.sh TLC [SIDE:MEMORY]...
#
# MEMORY is a value for --memory, or "default". With no cases it runs 1 GB with the default limit,
# and 0.8 GB and 8 GB with 512MiB, which needs 16 GB in TMPDIR. Each time is the best of ROUNDS (3).
# It needs GNU cp and GNU time.
set -euo pipefail

tlc=${1:?usage: bench/files.sh TLC [SIDE:MEMORY]...}
shift
[ $# -gt 0 ] || set -- 15812:default 14143:512MiB 44722:512MiB

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo 'param n output y = full(f32[n, n], 1.5)' >"$work/make.tl"

# measure LOG COMMAND... appends the command's seconds and peak kilobytes to LOG.
measure() {
	local log=$1 start
	shift
	rm -f "$work/out.npy"
	start=$(date +%s%N)
	/usr/bin/time -f %M -o "$work/peak" "$@"
	echo "$(($(date +%s%N) - start))e-9 $(cat "$work/peak")" >>"$work/$log"
}

printf '%8s %8s %8s %8s %8s %9s\n' GB memory 'cp s' 'tlc s' 'tlc/cp' 'peak MiB'
for case in "$@"; do
	side=${case%:*} memory=${case#*:} flags=(--quiet)
	[ "$memory" = default ] || flags+=(--memory "$memory")
	rm -f "$work"/{in.npy,out.npy,cp,tlc}
	"$tlc" run "$work/make.tl" --set "n=$side" -o "$work/in.npy" --quiet
	sync "$work/in.npy"
	for _ in $(seq "${ROUNDS:-3}"); do
		measure cp cp --reflink=never "$work/in.npy" "$work/out.npy"
		measure tlc "$tlc" run -e 'permute()' "$work/in.npy" -o "$work/out.npy" "${flags[@]}"
	done
	awk -v side="$side" -v memory="$memory" '
		FNR == 1 || $1 + 0 < best[NR == FNR] { best[NR == FNR] = $1 + 0 }
		NR != FNR && $2 > peak { peak = $2 }
		END { printf "%8.1f %8s %8.3f %8.3f %8.2f %9.0f\n", side * side * 4e-9, memory, best[1], best[0], best[0] / best[1], peak / 1024 }
	' "$work/cp" "$work/tlc"
done
