package filejob

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
)

func TestABatchOfSeveralWavesGoesOnAfterAFailure(t *testing.T) {
	in, out := t.TempDir(), t.TempDir()
	const files, damaged = 2*waveSize + 1, waveSize
	name := func(n int) string { return fmt.Sprintf("%03d.npy", n) }
	for n := range files {
		x, err := tensor.FromSlice(make([]int32, 1+n%3))
		require.NoError(t, err)
		x.Bytes()[0] = byte(n)
		file, err := os.Create(filepath.Join(in, name(n)))
		require.NoError(t, err)
		require.NoError(t, npy.Write(file, x))
		require.NoError(t, file.Close())
	}
	require.NoError(t, os.Truncate(filepath.Join(in, name(damaged)), 20))
	require.NoError(t, os.WriteFile(filepath.Join(out, name(damaged)), []byte("old"), 0o600))

	program, err := tlc.ParseSteps("flip()")
	require.NoError(t, err)
	job, err := Job{Program: program}.ForEachFile()
	require.NoError(t, err)
	var done, total int64
	options := Options{Threads: 3, Progress: func(d, t int64) { done, total = d, t }}
	err = Batch{Pattern: filepath.Join(in, "*.npy"), Folder: out, Options: options}.Run(t.Context(), job)
	assert.Regexp(t, name(damaged)+fmt.Sprintf("(?s:.*)1 of %d files failed", files), err)
	assert.Equal(t, total, done)

	entries, err := os.ReadDir(out)
	require.NoError(t, err)
	require.Len(t, entries, files)
	for n := range files {
		contents, err := os.ReadFile(filepath.Join(out, name(n)))
		require.NoError(t, err)
		if n == damaged {
			assert.Equal(t, "old", string(contents))
		} else {
			assert.Equal(t, []byte{byte(n), 0, 0, 0}, contents[len(contents)-4:])
		}
	}
}

func TestAPanicReachesTheCallerAndLeavesNothing(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new")
	assert.Panics(t, func() {
		_ = Do(t.Context(), Options{}, func(s *Session) error {
			assert.NoError(t, s.makeFolder(folder))
			panic("a fault in tlc")
		})
	})
	assert.NoDirExists(t, folder)
}

func TestACancelledJobDoesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := Do(ctx, Options{}, func(*Session) error { panic("it ran") })
	assert.ErrorIs(t, err, context.Canceled)
}

func TestOfTwoJobsThatBuildOnOneTargetTheLaterFails(t *testing.T) {
	t.Chdir(t.TempDir())
	x, err := tensor.FromSlice([]int32{1, 2})
	require.NoError(t, err)
	require.NoError(t, npy.WriteFile("x.npy", x))
	program, err := tlc.ParseSteps("flip()")
	require.NoError(t, err)

	addTensor := func(options Options) error {
		return Job{Program: program, Inputs: []string{"x.npy"}, Outputs: []string{"all.npz:x"}, Options: options}.Run(t.Context())
	}
	writeModel := func(options Options) error {
		return Do(t.Context(), options, func(s *Session) error {
			source, err := s.OpenSource(t.Context(), "x.npy")
			if err != nil {
				return err
			}
			return s.WriteCheckpoint(t.Context(), "model/", Checkpoint{Products: source.Tensors, Source: source})
		})
	}
	for _, job := range []func(Options) error{addTensor, writeModel} {
		overtake := sync.OnceFunc(func() { assert.NoError(t, job(Options{Overwrite: true})) })
		assert.ErrorContains(t, job(Options{Progress: func(_, _ int64) { overtake() }}), "another process has written it")
	}
}
