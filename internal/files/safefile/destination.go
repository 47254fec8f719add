package safefile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxLinks ends a chain of symbolic links that changes while it is followed.
const maxLinks = 255

// A destination is the name that an output will take, after symbolic links.
//
// Paths here are never cleaned: "link/.." is not the folder that holds link.
type destination struct {
	folder     string // ends in a separator
	name       string
	folderInfo fs.FileInfo
	old        fs.FileInfo // nil if nothing is replaced
	direct     bool        // a pipe, a device or an open descriptor, which is written as it is
	isLink     bool        // the name is a symbolic link that will be replaced; old is what it leads to
}

var errFolder = errors.New("it is a directory")

// locate finds where an output for path goes, and checks that it may.
func locate(path string) (destination, error) {
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return destination{}, err
	case old.IsDir():
		return destination{}, errFolder
	case !old.Mode().IsRegular():
		return destination{old: old, direct: true}, nil
	case old.Mode().Perm()&0o222 == 0 || !writable(path):
		// A rename would succeed, and defeat the protection.
		return destination{}, fmt.Errorf("the file is read-only: %w", fs.ErrPermission)
	}
	path, err = followLinks(path)
	if err != nil {
		return destination{}, err
	}
	if isDescriptor(path) {
		return destination{old: old, direct: true}, nil
	}
	d, err := entryAt(path)
	d.old = old
	return d, err
}

// locateLink is like locate, but stops at a symbolic link to a file or to nothing.
func locateLink(path string) (destination, error) {
	entry, err := os.Lstat(path)
	if err != nil || entry.Mode()&fs.ModeSymlink == 0 {
		return locate(path)
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return locate(path)
	}
	d, err := entryAt(path)
	d.old = old
	d.isLink = true
	return d, err
}

// entryAt returns the folder and the name that path spells, whatever lies there.
func entryAt(path string) (destination, error) {
	folder, name := filepath.Split(path)
	if name == "" {
		return destination{}, errors.New("the path has no file name")
	}
	folder = cmp.Or(folder, "."+string(filepath.Separator))
	info, err := os.Stat(folder)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the folder %s is missing: %w", folder, fs.ErrNotExist)
	}
	return destination{folder: folder, name: name, folderInfo: info}, err
}

// Resolve returns one spelling for all the paths that lead to a name, whether or not a file has it.
// A path that cannot be followed is returned as it is.
func Resolve(path string) string {
	followed, err := followLinks(path)
	if err != nil {
		return path
	}
	folder, name := filepath.Split(followed)
	folder, err = filepath.EvalSymlinks(cmp.Or(folder, "."))
	if err != nil {
		return path
	}
	resolved, err := filepath.Abs(filepath.Join(folder, name))
	if err != nil {
		return path
	}
	return resolved
}

// followLinks differs from filepath.EvalSymlinks in that the last link may dangle.
func followLinks(path string) (string, error) {
	for range maxLinks {
		info, err := os.Lstat(path)
		if err != nil || info.Mode()&fs.ModeSymlink == 0 || isDescriptor(path) {
			return path, nil
		}
		next, err := os.Readlink(path)
		if err != nil {
			return "", err
		}
		if !filepath.IsAbs(next) {
			folder, _ := filepath.Split(path)
			next = folder + next
		}
		path = next
	}
	return "", errors.New("too many levels of symbolic links")
}

// isDescriptor reports whether path is where /dev/stdout and its like lead. Whoever opened that file
// would not see a new one under the same name.
func isDescriptor(path string) bool {
	return strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}

func (d destination) directFlags() int {
	if d.old != nil && d.old.Mode().IsRegular() {
		return os.O_WRONLY | os.O_APPEND // the shell has truncated it, if that was wanted
	}
	return os.O_WRONLY
}

func (d destination) path() string { return d.folder + d.name }

func (d destination) same(other destination) bool {
	return d.name == other.name && os.SameFile(d.folderInfo, other.folderInfo)
}

// temporaryName returns a fresh path in a folder. It leaves out the output's name, which may be as long as a name can be.
func temporaryName(folder string) string { return folder + ".tlc-" + rand.Text()[:12] + ".tmp" }
