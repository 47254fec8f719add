package resolve_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

func faultyPrograms(t testing.TB) (programs []string) {
	files, err := filepath.Glob("testdata/*.tl")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		programs = append(programs, strings.Split(string(text), "\n---\n")...)
	}
	return programs
}

func TestErrors(t *testing.T) {
	for _, text := range faultyPrograms(t) {
		before, after, _ := strings.Cut(text, " ### ")
		want, _, _ := strings.Cut(after, "\n")
		require.NotEmpty(t, want, text)
		p, err := parser.Parse("test.tl", text)
		if err == nil {
			_, err = graphOf(p, nil, nil)
		}
		var fault *ir.Error
		if assert.ErrorAs(t, err, &fault, text) {
			assert.Contains(t, fault.Message, want, before)
			assert.EqualValues(t, 1+strings.Count(before, "\n"), fault.Pos.Line, before)
		}
	}
}

// FuzzProgram checks that any text either gets an ir.Error, or is a program that prints, parses back
// and resolves without a panic, to a graph whose steps read in range.
func FuzzProgram(f *testing.F) {
	for _, text := range faultyPrograms(f) {
		f.Add(strings.Split(text, " ### ")[0], uint8(3))
	}
	for seed := range uint64(60) {
		f.Add(randprog.New(seed, randprog.Options{Open: true, Steps: 2}).Text, uint8(seed))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		var fault *ir.Error
		p, err := parser.Parse("fuzz.tl", text)
		if err != nil {
			require.ErrorAs(t, err, &fault)
			require.True(t, strings.HasPrefix(err.Error(), "fuzz.tl:"), err)
			return
		}
		require.Equal(t, p.String(), parse(t, p.String()).String())
		g, err := graphOf(p, nil, nil)
		if err == nil {
			sizes := map[string]int64{}
			for k, name := range g.Sizes {
				sizes[name] = int64(size >> k % 8)
			}
			g, err = graphOf(p, sizes, nil)
		}
		if err != nil {
			require.ErrorAs(t, err, &fault)
			return
		}
		for _, output := range g.Outputs {
			traceLastElement(t, output.Node)
		}
	})
}

func traceLastElement(t *testing.T, n *ir.Node) {
	index, fixed := ir.Fixed(n.Shape)
	require.True(t, fixed)
	for k := range index {
		if index[k]--; index[k] < 0 {
			return
		}
	}
	_, err := reference.Trace(n, index, func(b *ir.Buffer, at int64) []byte {
		require.True(t, 0 <= at && at < b.Len.Int)
		return make([]byte, max(b.Type.Size, 1))
	})
	if err != nil && !errors.Is(err, ir.ErrIntegerSize) && !strings.Contains(err.Error(), "no integer type") {
		var outOfRange *reference.RangeError
		require.ErrorAs(t, err, &outOfRange)
	}
}
