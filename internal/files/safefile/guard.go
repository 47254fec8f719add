package safefile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A guard is a name, and the file that it must still have at the commit.
type guard struct {
	path string
	info fs.FileInfo // nil if there was none
}

var errOvertaken = errors.New("another process has written it meanwhile; run this again")

// Guard makes Commit fail if another process creates, replaces or removes the file at path from now
// on. It is for outputs that depend on what is there, so that two processes cannot undo each other's work.
func (g *Group) Guard(path string) {
	info, _ := os.Stat(path) // whoever reads or writes the file will meet any error
	if info != nil && !info.Mode().IsRegular() {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.guards = append(g.guards, guard{path, info})
}

// lockGuarded keeps other groups from committing to the folders of the guarded names, until unlock is called.
func (g *Group) lockGuarded() (unlock func()) {
	var folders []string
	for _, guarded := range g.guards {
		folder, _ := filepath.Split(Resolve(guarded.path))
		folders = append(folders, cmp.Or(folder, "."))
	}
	slices.Sort(folders)

	var locked []*os.File
	for _, path := range slices.Compact(folders) {
		folder, err := os.Open(path)
		if err == nil {
			lock(folder)
			locked = append(locked, folder)
		}
	}
	return func() {
		for _, folder := range locked {
			_ = folder.Close() // it was only held
		}
	}
}

func (g *Group) checkGuards() error {
	for _, guarded := range g.guards {
		now, _ := os.Stat(guarded.path)
		if !sameVersion(guarded.info, now) {
			return writeError(guarded.path, errOvertaken)
		}
	}
	return nil
}

// sameVersion compares the times too, since a new file may get the number of one that was removed.
func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime())
}
