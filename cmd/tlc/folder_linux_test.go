package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/tensor/npy"
)

const oldContents = "what the file held before"

// A folder is a place where tlc runs. It starts with in.npy, old.npy, a named pipe and two.tl,
// whose outputs are the input reversed and the input itself.
type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T, input string) folder {
	f := folder{t, t.TempDir()}
	x, err := counting(input)
	require.NoError(t, err)
	require.NoError(t, npy.WriteFile(f.path("in.npy"), x))
	f.write("old.npy", oldContents)
	f.write("two.tl", "input x output a = x |> flip() output b = x")
	require.NoError(t, syscall.Mkfifo(f.path("pipe"), 0o600))
	return f
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) write(name, contents string) {
	require.NoError(f, os.WriteFile(f.path(name), []byte(contents), 0o644))
}

func (f folder) read(name string) string {
	data, err := os.ReadFile(f.path(name))
	require.NoError(f, err)
	return string(data)
}

// open opens the pipe, which waits until tlc has opened its other end.
func (f folder) open(flag int) *os.File {
	pipe, err := os.OpenFile(f.path("pipe"), flag, 0)
	require.NoError(f, err)
	f.Cleanup(func() { pipe.Close() })
	return pipe
}

// wantUntouched checks that old.npy is as it was, and that no file has been left behind.
func (f folder) wantUntouched() {
	assert.Equal(f, oldContents, f.read("old.npy"))
	entries, err := os.ReadDir(f.dir)
	require.NoError(f, err)
	for _, entry := range entries {
		assert.Contains(f, []string{"in.npy", "old.npy", "pipe", "two.tl"}, entry.Name())
	}
}

// A process is a shell command line that ends by becoming tlc.
type process struct {
	*exec.Cmd
	t      *testing.T
	stderr *bytes.Buffer
}

// command prepares a process whose temporary files go into the folder too.
func (f folder) command(line string) process {
	p := process{exec.CommandContext(f.Context(), "sh", "-c", line), f.T, &bytes.Buffer{}}
	p.Dir, p.Stderr = f.dir, p.stderr
	p.Env = append(os.Environ(), "TMPDIR="+f.dir)
	return p
}

func (f folder) start(line string) process { return f.command(line).start() }

func (p process) start() process {
	require.NoError(p.t, p.Start())
	return p
}

func (p process) want(s status, message string) {
	p.t.Helper()
	if err := p.Wait(); err != nil {
		require.ErrorAs(p.t, err, new(*exec.ExitError))
	}
	assert.Equal(p.t, int(s), p.ProcessState.ExitCode(), "%s", p.stderr)
	assert.Regexp(p.t, message, p.stderr.String())
}

// drain reads a pipe or a terminal until its other end is closed.
func drain(t *testing.T, r io.Reader) string {
	data, err := io.ReadAll(r)
	if !errors.Is(err, syscall.EIO) {
		require.NoError(t, err)
	}
	return string(data)
}
