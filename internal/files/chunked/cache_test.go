package chunked

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/grid"
)

// A sample is an array in memory, which counts the reads of each chunk.
type sample struct {
	Array
	data  []byte
	reads []atomic.Int64
}

func newSample(shape, chunk []int64, width int64) *sample {
	s := &sample{Array: Array{Grid: grid.Grid{Shape: shape, Cell: chunk}, Width: width, Parallel: 3}}
	s.data = make([]byte, s.Bytes())
	s.reads = make([]atomic.Int64, s.Len())
	_, _ = rand.NewChaCha8([32]byte{}).Read(s.data)
	s.Read = func(_ context.Context, n int64, data, _ []byte) error {
		s.reads[n].Add(1)
		grid.Copy(s.Full(n).Dense(data, width), grid.Whole(shape).Dense(s.data, width), s.Box(n), width)
		return nil
	}
	return s
}

func randomSample(r *rand.Rand) *sample {
	var shape, chunk []int64
	for range r.IntN(4) {
		shape = append(shape, 1+r.Int64N(14))
		chunk = append(chunk, 1+r.Int64N(8))
	}
	return newSample(shape, chunk, 1+r.Int64N(4))
}

func TestReadsFromManyGoroutinesInAnyMemory(t *testing.T) {
	for seed := range uint64(200) {
		s := randomSample(rand.New(rand.NewPCG(seed, 0)))
		cache := New(t.Context(), s.Array, Limits{Memory: int64(seed%8) * s.ChunkBytes(), Folder: t.TempDir()})
		var readers sync.WaitGroup
		for reader := range uint64(3) {
			readers.Go(func() {
				r := rand.New(rand.NewPCG(seed, reader))
				for range 10 {
					offset := r.IntN(len(s.data))
					got := make([]byte, 1+r.IntN(len(s.data)))
					n, err := cache.ReadAt(got, int64(offset))
					want := s.data[offset:min(offset+len(got), len(s.data))]
					assert.Equal(t, want, got[:n], "seed %d", seed)
					assert.Equal(t, n < len(got), errors.Is(err, io.EOF), "seed %d: %v", seed, err)
				}
			})
		}
		readers.Wait()
		require.NoError(t, cache.Close())
	}
}

func TestOneScanReadsEachChunkOnce(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		s := randomSample(r)
		cache := New(t.Context(), s.Array, Limits{Memory: r.Int64N(9) * s.ChunkBytes()})
		got := make([]byte, len(s.data))
		for done := 0; done < len(got); {
			n, err := cache.ReadAt(got[done:min(done+1+r.IntN(500), len(got))], int64(done))
			require.NoError(t, err)
			done += n
		}
		require.NoError(t, cache.Close())
		require.Equal(t, s.data, got, "seed %d", seed)
		for n := range s.reads {
			require.EqualValues(t, 1, s.reads[n].Load(), "seed %d, chunk %d", seed, n)
		}
	}
}

func TestChunksThatHaveGivenWhatWasExpectedNeedNoFile(t *testing.T) {
	s := newSample([]int64{100, 50}, []int64{1, 50}, 1)
	cache := New(t.Context(), s.Array, Limits{Memory: 8 * 50, Folder: "no/such/folder"})
	column := grid.Lattice{Box: grid.Box{Start: []int64{0, 7}, Size: []int64{100, 1}}, Step: []int64{3, 1}}
	cache.Expect(grid.Footprint{Lattices: []grid.Lattice{column}})
	for row := int64(0); row < 100; row += 3 {
		got := []byte{0}
		_, err := cache.ReadAt(got, 50*row+7)
		require.NoError(t, err)
		require.Equal(t, s.data[50*row+7], got[0])
	}
	require.NoError(t, cache.Close())
	for n := range s.reads {
		assert.Equal(t, n%3 == 0, s.reads[n].Load() == 1, "chunk %d", n)
	}
}

func TestOnlyTheReaderOfAFailedChunkSeesItsError(t *testing.T) {
	s := newSample([]int64{40}, []int64{1}, 1)
	read, damaged := s.Read, errors.New("damaged")
	s.Read = func(ctx context.Context, n int64, data, _ []byte) error {
		if n%10 == 9 {
			return damaged
		}
		return read(ctx, n, data, nil)
	}
	cache := New(t.Context(), s.Array, Limits{Memory: 4})
	defer cache.Close()
	for n := range int64(40) {
		_, err := cache.ReadAt([]byte{0}, n)
		assert.Equal(t, n%10 == 9, errors.Is(err, damaged), "chunk %d", n)
	}
}

func TestALargeChunkComesBackFromTheFileInPieces(t *testing.T) {
	s := newSample([]int64{2, 301, 499}, []int64{1, 301, 499}, 3)
	cache := New(t.Context(), s.Array, Limits{Memory: 1})
	defer cache.Close()
	for _, box := range []grid.Box{grid.Whole(s.Shape).With(2, 5, 400), grid.Whole(s.Shape).With(2, 498, 1)} {
		want := box.Dense(make([]byte, box.Len()*s.Width), s.Width)
		grid.Copy(want, grid.Whole(s.Shape).Dense(s.data, s.Width), box, s.Width)
		got := make([]byte, len(want.Data))
		require.NoError(t, cache.ReadBox(box, got))
		assert.True(t, bytes.Equal(want.Data, got))
	}
	assert.EqualValues(t, 1, s.reads[0].Load())
}
