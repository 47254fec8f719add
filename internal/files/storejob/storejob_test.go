package storejob_test

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/files/storejob"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/zarr"
)

// A bench is a folder with the store x.zarr, and a job that flips it into time series.
type bench struct {
	*testing.T
	storejob.Request
	source, steps string
	want          *tensor.Tensor
	written       atomic.Int64
}

func newBench(t *testing.T, stages int) *bench {
	t.Chdir(t.TempDir())
	x, err := tensor.New(tensor.Spec{Type: tensor.U16, Shape: []int{8, 6, 512}})
	require.NoError(t, err)
	_, _ = rand.NewChaCha8([32]byte{}).Read(x.Bytes())
	require.NoError(t, zarr.Write(t.Context(), &storage.Disk{Volatile: true}, "x.zarr", x, zarr.Options{Chunks: []int{1, 6, 512}}))

	b := &bench{T: t, source: "x.zarr", steps: "flip(1)"}
	b.Request = storejob.Request{Path: "y.zarr", Memory: 64 << 10, Threads: 1}
	b.Chunks = map[int]string{1: "1,3,-1", 2: "-1,1,256"}[stages]
	b.Note = func(string) {}
	b.Warn = func(message string) { t.Error(message) }
	b.Expect = func(int64) {}
	b.Advance = func(bytes int64) { b.written.Add(bytes) }
	outputs, err := b.bind(x.Spec()).Run(t.Context(), x)
	require.NoError(t, err)
	b.want = outputs[0]
	return b
}

func (b *bench) bind(x tensor.Spec) *tlc.Plan {
	program, err := tlc.ParseSteps(b.steps)
	require.NoError(b, err)
	plan, err := program.Bind(x)
	require.NoError(b, err)
	return plan
}

// run does what one process would, with some changes to the request.
func (b *bench) run(ctx context.Context, change func(*storejob.Request)) error {
	r := b.Request
	r.Files = &catalog.Catalog{}
	defer r.Files.Close()
	file, err := r.Files.Open(ctx, b.source)
	require.NoError(b, err)
	r.Identity = b.steps
	r.Outputs = []storejob.Output{{Plan: b.bind(file.Tensors[0].Spec), Inputs: file.Tensors}}
	if change != nil {
		change(&r)
	}
	job, err := storejob.Prepare(ctx, r)
	if err != nil {
		return err
	}
	return job.Run(ctx)
}

func overwrite(r *storejob.Request) { r.Overwrite = true }

// interrupt runs the job until it has written some bytes.
func (b *bench) interrupt(after int64) {
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	err := b.run(ctx, func(r *storejob.Request) {
		r.Advance = func(bytes int64) {
			if b.written.Add(bytes) >= after {
				cancel()
			}
		}
	})
	require.ErrorIs(b, err, context.Canceled)
	b.requireUnfinished()
}

func (b *bench) requireUnfinished() {
	_, err := zarr.Open(b.Context(), format.Disk{}, b.Path)
	require.ErrorIs(b, err, zarr.ErrNoStore)
}

// requireWhole checks the target, and that no files of the job are left but these.
func (b *bench) requireWhole(left ...string) {
	got, err := zarr.Read(b.Context(), format.Disk{}, b.Path)
	require.NoError(b, err)
	require.Equal(b, b.want, got)
	beside, _ := filepath.Glob("*.tlc-*")
	inside, _ := filepath.Glob(b.Path + "/.tlc-*")
	require.ElementsMatch(b, left, append(beside, inside...))
}

const size = 8 * 6 * 512 * 2

func TestAnInterruptedJobResumes(t *testing.T) {
	for _, c := range []struct{ stages, after int64 }{{1, size / 2}, {1, size}, {2, size * 7 / 8}, {2, size * 3 / 2}} {
		b := newBench(t, int(c.stages))
		b.interrupt(c.after)
		require.NoError(t, b.run(t.Context(), nil))
		b.requireWhole()
		assert.Less(t, b.written.Load(), c.stages*size+c.after, "%+v starts afresh", c)
		assert.ErrorContains(t, b.run(t.Context(), nil), "exists; add --overwrite")
	}
}

func TestAJobResumesUnderAnotherMemoryLimit(t *testing.T) {
	b := newBench(t, 2)
	b.interrupt(size * 3 / 2)
	b.Memory = 1 << 30
	require.NoError(t, b.run(t.Context(), nil))
	b.requireWhole()
}

func TestALostIntermediateStoreIsMadeAgain(t *testing.T) {
	b := newBench(t, 2)
	b.Temp = "elsewhere"
	b.interrupt(size * 3 / 2)
	require.NoError(t, os.RemoveAll("elsewhere"))
	require.NoError(t, b.run(t.Context(), nil))
	b.requireWhole()
}

func TestAnotherJobRefusesTheLeftovers(t *testing.T) {
	for name, change := range map[string]func(b *bench){
		"program": func(b *bench) { b.steps = "flip(1) |> flip(0) |> flip(0)" },
		"layout":  func(b *bench) { b.Compressor = "none" },
		"source":  func(b *bench) { require.NoError(t, os.Chtimes("x.zarr/c/3/0/0", time.Time{}, time.Unix(1, 0))) },
	} {
		b := newBench(t, 2)
		b.interrupt(size * 3 / 2)
		change(b)
		assert.ErrorContains(t, b.run(t.Context(), nil), "unfinished work of another", name)
		require.NoError(t, b.run(t.Context(), overwrite), name)
		b.requireWhole()
	}
}

func TestASourceThatChangesLeavesNoStore(t *testing.T) {
	b := newBench(t, 1)
	err := b.run(t.Context(), meanwhile(func() { assert.NoError(t, os.Rename("x.zarr/c/7", "away")) }))
	assert.ErrorContains(t, err, "the source changed")
	b.requireUnfinished()

	// What was written meanwhile is not built on, even when the source is as it was.
	require.NoError(t, os.Rename("away", "x.zarr/c/7"))
	assert.ErrorContains(t, b.run(t.Context(), nil), "start afresh")
	require.NoError(t, b.run(t.Context(), overwrite))
	b.requireWhole()
}

// meanwhile has something happen when a job has written its first file, and holds up its other workers.
func meanwhile(event func()) func(*storejob.Request) {
	once := sync.OnceFunc(event)
	return func(r *storejob.Request) { r.Advance = func(int64) { once() } }
}

func TestASourceThatIsAwayForAWhileIsNotTakenForEmpty(t *testing.T) {
	b := newBench(t, 1)
	err := b.run(t.Context(), meanwhile(func() { assert.NoError(t, os.Rename("x.zarr", "away")) }))
	assert.ErrorContains(t, err, "x.zarr went away")
	require.NoError(t, os.Rename("away", "x.zarr"))
	require.NoError(t, b.run(t.Context(), nil))
	b.requireWhole()
}

func TestAJobStopsWhenItsStoreIsTakenOver(t *testing.T) {
	for _, stages := range []int{1, 2} {
		b := newBench(t, stages)
		b.steps = "flip(2)"
		err := b.run(t.Context(), meanwhile(func() {
			b.steps = "flip(1)"
			assert.NoError(t, b.run(t.Context(), overwrite))
		}))
		assert.ErrorContains(t, err, "taken over by another job")
		b.requireWhole()
	}
}

func TestAJobStopsWhenItsStoreIsRemoved(t *testing.T) {
	b := newBench(t, 1)
	b.Memory = 1 << 30 // so that there is one task
	err := b.run(t.Context(), meanwhile(func() { assert.NoError(t, os.Rename("y.zarr", "trash")) }))
	assert.ErrorContains(t, err, "the store was removed")
	b.requireUnfinished()
}

func TestANameThatTheFileSystemRefusesLeavesTheOldStore(t *testing.T) {
	b := newBench(t, 1)
	require.NoError(t, b.run(t.Context(), nil))
	b.Overwrite = true
	err := b.run(t.Context(), func(r *storejob.Request) { r.Outputs[0].Name = strings.Repeat("long", 100) })
	assert.ErrorContains(t, err, "cannot make a folder")
	b.requireWhole()
}

func TestPartsInAnyOrder(t *testing.T) {
	b := newBench(t, 2)
	b.Temp = "elsewhere"
	part := func(stage, part int) error {
		return b.run(t.Context(), func(r *storejob.Request) { r.Stage, r.Part, r.Parts = stage, part, 3 })
	}
	assert.ErrorContains(t, part(0, 0), "has two stages")
	assert.ErrorContains(t, part(3, 0), "no stage 3")
	require.NoError(t, part(1, 2))
	assert.ErrorContains(t, part(2, 0), "stage 2 cannot start")
	for _, step := range [][2]int{{1, 0}, {1, 1}, {1, 1}, {2, 1}, {2, 2}} {
		require.NoError(t, part(step[0], step[1]))
		b.requireUnfinished()
	}
	require.NoError(t, part(2, 0))
	assert.EqualValues(t, 2*size, b.written.Load())

	// One that comes late finds the job done, but only if it is the same.
	require.NoError(t, part(1, 1))
	b.requireWhole("y.zarr/.tlc-done")
	b.Compressor = "none"
	assert.ErrorContains(t, part(1, 1), "exists")
	b.Overwrite = true
	assert.ErrorContains(t, part(1, 1), "cannot go with --part")
}

func TestOverwriteRemovesOnlyAStoreThatIsNotTheSource(t *testing.T) {
	b := newBench(t, 1)
	require.NoError(t, os.MkdirAll("y.zarr/notes", 0o777))
	assert.ErrorContains(t, b.run(t.Context(), overwrite), "not a store")
	assert.DirExists(t, "y.zarr/notes")

	// The source lies in the target, under its own name or through a link.
	require.NoError(t, zarr.NewGroup("", 3, nil).Write(t.Context(), &storage.Disk{}, "y.zarr"))
	require.NoError(t, os.Rename("x.zarr", "y.zarr/x"))
	require.NoError(t, os.Symlink("y.zarr/x", "x.zarr"))
	for _, b.source = range []string{"y.zarr/x", "x.zarr"} {
		assert.ErrorContains(t, b.run(t.Context(), overwrite), "holds the source")
	}

	// A link in the target is removed, and what it leads to is not.
	require.NoError(t, os.Remove("x.zarr"))
	require.NoError(t, os.Rename("y.zarr/x", "x.zarr"))
	require.NoError(t, os.Symlink("../x.zarr", "y.zarr/x"))
	b.Chunks = "1,2"
	assert.ErrorContains(t, b.run(t.Context(), overwrite), "--chunks has 2 sizes")
	assert.DirExists(t, "y.zarr/notes")
	b.Chunks = ""
	require.NoError(t, b.run(t.Context(), overwrite))
	b.requireWhole()
	assert.NoDirExists(t, "y.zarr/notes")
	assert.FileExists(t, "x.zarr/zarr.json")
}

func TestStaleConsolidatedMetadataDoesNotVouchForAnUnfinishedArray(t *testing.T) {
	b := newBench(t, 1)
	b.Path = "g.zarr/y"
	old, err := zarr.ReadNode(t.Context(), &storage.Disk{}, "x.zarr")
	require.NoError(t, err)
	group := zarr.NewGroup("", 3, nil).Consolidate([]*zarr.Node{old.Renamed("y")})
	require.NoError(t, group.Write(t.Context(), &storage.Disk{}, "g.zarr"))
	b.interrupt(size / 2)
	tree, err := zarr.ReadTree(t.Context(), &storage.Disk{}, "g.zarr")
	require.NoError(t, err)
	assert.Len(t, tree, 1)
}

func TestAJobThatFailsAtOnceLeavesNothing(t *testing.T) {
	b := newBench(t, 2)
	b.Path = "g.zarr/a/b"
	require.NoError(t, os.WriteFile("x.zarr/c/0/0/0", nil, 0o666))
	assert.ErrorContains(t, b.run(t.Context(), nil), "x.zarr/c/0/0/0 is damaged")
	left, _ := filepath.Glob("*")
	assert.Equal(t, []string{"x.zarr"}, left)
}

func TestMistakesAreFoundBeforeAnyWrite(t *testing.T) {
	b := newBench(t, 1)
	for want, change := range map[string]func(*storejob.Request){
		"is not a size":            func(r *storejob.Request) { r.Chunks = "1,0,1" },
		"have no names":            func(r *storejob.Request) { r.Chunks = "time=1" },
		"name all of the sizes":    func(r *storejob.Request) { r.Chunks = "time=1,2" },
		"not made of whole chunks": func(r *storejob.Request) { r.Shards = "1,4,-1" },
		"needs version 3":          func(r *storejob.Request) { r.Shards, r.Version = "2,3,-1", 2 },
		"--compressor lzma":        func(r *storejob.Request) { r.Compressor = "lzma" },
		"is an array":              func(r *storejob.Request) { r.Path = "x.zarr/y" },
		"cannot be a path":         func(r *storejob.Request) { r.Outputs[0].Name = "../up" },
		"and something else":       func(r *storejob.Request) { r.Outputs[0].Name = "a/.tlc-job/b" },
		"both an array": func(r *storejob.Request) {
			r.Outputs = append(r.Outputs, r.Outputs[0])
			r.Outputs[0].Name, r.Outputs[1].Name = "a", "a/b"
		},
	} {
		assert.ErrorContains(t, b.run(t.Context(), change), want)
		assert.NoDirExists(t, "y.zarr")
	}
}
