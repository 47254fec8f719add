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

func TestAFailedLastRenameUndoesTheRest(t *testing.T) {
	before := map[string]string{"replaced": "kept", "overwritten": "a long text", "stale": "kept"}
	folderWith(t, before)
	var group Group
	require.NoError(t, group.MkdirAll("a/b"))
	require.NoError(t, group.Remove("stale"))
	start(t, &group, "replaced", "lost")
	start(t, &group, "overwritten", "lost").inPlace = true
	require.NoError(t, start(t, &group, "a/b/new", "lost").Done())
	start(t, &group, "last", "lost")

	require.NoError(t, os.Mkdir("last", 0o777))
	assert.EqualError(t, group.Commit(), "write last: it is a directory")
	require.NoError(t, os.Remove("last"))
	assert.Equal(t, before, contents(t))
}

func TestRemovalsAndFilesInPlaceAreCommitted(t *testing.T) {
	folderWith(t, map[string]string{"stale": "", "renewed": "", "overwritten": "a long text"})
	require.NoError(t, os.Link("overwritten", "other name"))
	var group Group
	for _, name := range []string{"stale", "./stale", "renewed", "absent"} {
		require.NoError(t, group.Remove(name))
	}
	start(t, &group, "renewed", "new")
	start(t, &group, "overwritten", "short").inPlace = true
	require.NoError(t, group.Commit())
	assert.Equal(t, map[string]string{"renewed": "new", "overwritten": "short", "other name": "short"}, contents(t))
}

func TestAProtectedFileIsKept(t *testing.T) {
	folderWith(t, map[string]string{"program": "kept"})
	var group Group
	defer group.Abort()
	group.Protect("program", "the program")
	_, err := group.Create("./program", 0)
	assert.ErrorContains(t, err, "would replace the program")
	assert.ErrorContains(t, group.Remove("program"), "would replace the program")
}

// Where case does not count, the second name appears when the first is written. A link stands in for that.
func TestTwoNamesOfOneFileAreRefused(t *testing.T) {
	folderWith(t, nil)
	var group Group
	first := start(t, &group, "out", "first")
	start(t, &group, "OUT", "second")
	require.NoError(t, first.Done())
	require.NoError(t, os.Link(first.temporary, "OUT"))
	assert.ErrorContains(t, group.Commit(), "write OUT: another output already goes to out")
}

func TestAGuardedNameIsNotTakenFromAnotherProcess(t *testing.T) {
	for _, before := range []map[string]string{{}, {"a": "old"}} {
		folderWith(t, before)
		var first, second Group
		first.Guard("a")
		second.Guard("./a")
		start(t, &first, "a", "first")
		start(t, &second, "b", "second")
		start(t, &second, "a", "second")
		require.NoError(t, first.Commit())
		assert.ErrorIs(t, second.Commit(), errOvertaken)
		assert.Equal(t, map[string]string{"a": "first"}, contents(t))
	}
}
