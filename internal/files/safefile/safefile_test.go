package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// folderWith makes the current directory a new one that holds the given files.
func folderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
	}
}

func contents(t *testing.T) map[string]string {
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(entry.Name())
		require.NoError(t, err)
		files[entry.Name()] = string(text)
	}
	return files
}

func writeText(path, text string) error {
	return Write(path, int64(len(text)), func(file *File) error {
		_, err := file.WriteString(text)
		return err
	})
}

func start(t *testing.T, group *Group, path, text string) *File {
	file, err := group.Create(path, int64(len(text)))
	require.NoError(t, err)
	_, err = file.WriteString(text)
	require.NoError(t, err)
	return file
}

func TestCommit(t *testing.T) {
	folderWith(t, map[string]string{"old": "a long text"})
	long := strings.Repeat("n", 255)
	var group Group
	start(t, &group, "old", "short")
	readBack := make([]byte, 3)
	_, err := start(t, &group, long, "new").ReadAt(readBack, 0)
	require.NoError(t, err)
	assert.Equal(t, "new", string(readBack))
	assert.Equal(t, "a long text", contents(t)["old"])

	require.NoError(t, group.Commit())
	group.Abort()
	assert.Equal(t, map[string]string{"old": "short", long: "new"}, contents(t))
}

func TestFailureChangesNothing(t *testing.T) {
	before := map[string]string{"old": "kept"}
	folderWith(t, before)

	var aborted Group
	start(t, &aborted, "old", "lost")
	start(t, &aborted, "new", "lost")
	aborted.Abort()
	assert.Error(t, aborted.Commit())
	_, err := aborted.Create("late", 0)
	assert.Error(t, err)
	assert.Equal(t, before, contents(t))

	var unfinished Group
	start(t, &unfinished, "old", "lost")
	require.NoError(t, start(t, &unfinished, "new", "lost").Close())
	assert.ErrorContains(t, unfinished.Commit(), "write new: ")
	assert.Equal(t, before, contents(t))

	cause := errors.New("no more data")
	assert.ErrorIs(t, Write("old", -1, func(*File) error { return cause }), cause)
	assert.Equal(t, before, contents(t))
}

func TestRefusals(t *testing.T) {
	before := map[string]string{"locked": "kept"}
	folderWith(t, before)
	require.NoError(t, os.Chmod("locked", 0o444))
	assert.ErrorIs(t, writeText("locked", "x"), fs.ErrPermission)
	assert.EqualError(t, writeText(".", "x"), "write .: it is a directory")
	assert.ErrorContains(t, writeText(filepath.Join("absent", "x"), "x"), "is missing")
	assert.ErrorContains(t, writeText("", "x"), "no file name")

	var group Group
	start(t, &group, "x", "first")
	_, err := group.Create("./x", 0)
	assert.ErrorContains(t, err, "another output already goes to x")
	_, err = group.Create("huge", 1<<60)
	assert.Error(t, err)
	group.Abort()
	assert.Equal(t, before, contents(t))
}
