// Package frame finds the loops that nests have in common when their targets interleave, as those of
// a picture and its padding do. One after another, such nests would each pass over the whole target.
//
// A target is a flat buffer that is written. There is one rule: the stretch of it that the nests share is
// seen as rows, whose pitch is the longest stride that all can follow. A nest follows a pitch if it can be
// cut into a few pieces, none of which runs across a row's end.
//
// [Of] applies the rule again and again to all the nests, which gives a dense array to cut into blocks.
// [Loops] applies it once, and separates the rows that hold different nests, which gives a level of a tree
// to walk.
package frame

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/tlc/tlc/exec/internal/ints"
)

// A Stretch is the positions [First, End) of a target.
type Stretch struct{ First, End int64 }

// A Frame is a stretch of a target, seen as a dense array. Each inner axis of each nest moves along
// one axis of the array, and never wraps round it. The first and last steps along the array's first
// axis may reach out of the stretch.
type Frame[W any] struct {
	Stretch
	Origin  int64   // the position of the array's index 0
	Pitches []int64 // the array's strides; each divides the one before
	Nests   []Nest[W]
}

// Of returns a frame for each group of nests that interleave, in the order of the target. The nests
// must write no position twice. The last pitch of each frame is 1.
func Of[W any](nests []Nest[W]) (frames []Frame[W]) {
	for stretch, group := range Interleaved(nests, Nest[W].Stretch) {
		f := Frame[W]{Stretch: stretch, Nests: group}
		for !slices.Contains(f.Pitches, 1) {
			r, pieces := f.nextRows(mostPieces(group))
			f = Frame[W]{stretch, r.origin, append(f.Pitches, r.pitch), pieces}
		}
		frames = append(frames, f)
	}
	return frames
}

// mostPieces caps what some nests are cut into. Each new axis may cut each piece in three, so they would
// otherwise multiply. A pitch that passes the cap is skipped.
func mostPieces[W any](nests []Nest[W]) int { return 4*len(nests) + 16 }

// Interleaved yields the groups of things whose stretches overlap, directly or through others, in the
// order of the target, each with the stretch of all. A thing that overlaps none is a group by itself.
func Interleaved[T any](things []T, stretchOf func(T) Stretch) iter.Seq2[Stretch, []T] {
	return func(yield func(Stretch, []T) bool) {
		rest := inOrder(things, stretchOf)
		for len(rest) > 0 {
			all := stretchOf(rest[0])
			count := 1
			for count < len(rest) && stretchOf(rest[count]).First < all.End {
				all.End = max(all.End, stretchOf(rest[count]).End)
				count++
			}
			if !yield(all, rest[:count:count]) {
				return
			}
			rest = rest[count:]
		}
	}
}

// inOrder returns things by the starts of their stretches, in a new slice unless they are so already.
func inOrder[T any](things []T, stretchOf func(T) Stretch) []T {
	byStart := func(a, b T) int { return cmp.Compare(stretchOf(a).First, stretchOf(b).First) }
	if slices.IsSortedFunc(things, byStart) {
		return things
	}
	return slices.SortedFunc(slices.Values(things), byStart)
}

// Extents returns the shape of the array.
func (f Frame[W]) Extents() []int64 {
	extents := make([]int64, len(f.Pitches))
	span := f.End - f.Origin
	for k, pitch := range f.Pitches {
		extents[k] = ints.CeilDiv(span, pitch)
		span = pitch
	}
	return extents
}

// nextRows returns the rows of f's next axis, and the nests cut to fit them. The pitch is the longest
// stride that the nests can follow in at most some pieces. Any nest can follow a pitch of 1.
func (f Frame[W]) nextRows(most int) (rows, []Nest[W]) {
	for pitch := f.strideBelow(math.MaxInt64); ; pitch = f.strideBelow(pitch) {
		r := rows{f.originFor(pitch), pitch}
		pieces, ok := inRows(f.Nests, r)
		if ok && len(pieces) <= most {
			return r, pieces
		}
	}
}

// strideBelow returns the longest stride under a limit that could be the next pitch, or else 1.
func (f Frame[W]) strideBelow(limit int64) int64 {
	dividesLast := func(stride int64) bool {
		last := f.Pitches[len(f.Pitches)-1]
		return stride < last && last%stride == 0
	}
	longest := int64(1)
	for _, n := range f.Nests {
		for _, a := range n.Inner() {
			if longest < a.Stride && a.Stride < limit && (len(f.Pitches) == 0 || dividesLast(a.Stride)) {
				longest = a.Stride
			}
		}
	}
	return longest
}

// originFor returns where rows of a pitch should start. Only the outermost pitch chooses: its rows start
// with the stretch, unless that cuts some nest and a multiple of the pitch cuts none.
func (f Frame[W]) originFor(pitch int64) int64 {
	if len(f.Pitches) > 0 {
		return f.Origin
	}
	aligned := f.First - f.First%pitch
	if anyCrosses(f.Nests, rows{f.First, pitch}) && !anyCrosses(f.Nests, rows{aligned, pitch}) {
		return aligned
	}
	return f.First
}
