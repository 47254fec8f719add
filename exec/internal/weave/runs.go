package weave

import (
	"bytes"
	"slices"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/source"
)

// Go's copy starts sooner than a kernel does, which counts in the short and ever different rows of a
// triangle or a skew. It also aligns its stores. So a plain run is a step of its own kind.

// compileRun makes s a run, if it only copies, or fills a short stretch, and does not stream.
func (b *builder) compileRun(s *step, only *strand) bool {
	if b.stream || only.Work.shape != b.move {
		return false
	}
	isFill := only.Work.buffer(0) == nil
	switch {
	case isFill && s.count*s.period <= machine.Tuning.Period:
		s.streams = []stream{{source: b.fillOf(only.Values[0])}}
	case !isFill && (s.count == 1 || only.Loop().Slopes[0] == int64(s.period)):
		from := b.streamOf(only, 0, s.count)
		from.strides = from.strides[:only.Depth-1]
		s.streams = []stream{from}
	default:
		return false
	}
	return true
}

// fillOf returns the number of a source that repeats an element for as long as any fill.
func (b *builder) fillOf(element int64) int {
	number, known := b.fills[element]
	if !known {
		number = len(b.sources)
		repeated := bytes.Repeat(loop.Encode(b.target, element), machine.Tuning.Period/b.target.Size)
		b.sources = append(b.sources, source.Literal(repeated))
		b.buffers = append(b.buffers, nil)
		if b.fills == nil {
			b.fills = map[int64]int{}
		}
		b.fills[element] = number
	}
	return number
}

func (s *step) isRun() bool { return s.kernel == nil && s.body == nil }

// joinRuns merges each run with the one before it, where it continues that in the target and the source.
func joinRuns(steps []step) []step {
	joined := steps[:0]
	for _, s := range steps {
		if len(joined) > 0 && joined[len(joined)-1].continuesIn(&s) {
			joined[len(joined)-1].count += s.count
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func (s *step) continuesIn(next *step) bool {
	if !s.isRun() || !next.isRun() || s.end() != next.dst {
		return false
	}
	a, b := &s.streams[0], &next.streams[0]
	return a.source == b.source && a.offset+s.count*s.period == b.offset && slices.Equal(a.strides, b.strides)
}
