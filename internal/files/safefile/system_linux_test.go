package safefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/pkg/xattr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func mode(t *testing.T, path string) fs.FileMode {
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return info.Mode()
}

func TestPermissions(t *testing.T) {
	folderWith(t, map[string]string{"old": ""})
	defer syscall.Umask(syscall.Umask(0o027))
	require.NoError(t, os.Chmod("old", 0o604))
	require.NoError(t, writeText("old", "x"))
	require.NoError(t, writeText("new", "x"))
	assert.Equal(t, fs.FileMode(0o604), mode(t, "old"))
	assert.Equal(t, fs.FileMode(0o640), mode(t, "new"))
}

func TestSymbolicLinks(t *testing.T) {
	folderWith(t, map[string]string{"old": "x"})
	require.NoError(t, os.MkdirAll("a/b", 0o777))
	for link, target := range map[string]string{
		"first": "second", "second": "old", "b": "a/b", "a/b/dangling": "../new", "loop": "loop",
	} {
		require.NoError(t, os.Symlink(target, link))
	}
	for link, target := range map[string]string{"first": "old", "b/dangling": "a/new"} {
		require.NoError(t, writeText(link, "through "+link))
		text, err := os.ReadFile(target)
		require.NoError(t, err)
		assert.Equal(t, "through "+link, string(text))
		assert.Equal(t, fs.ModeSymlink, mode(t, link).Type())
	}
	assert.ErrorIs(t, writeText("loop", "x"), syscall.ELOOP)
}

func TestALinkCanBeReplaced(t *testing.T) {
	folderWith(t, map[string]string{"blob": "shared"})
	require.NoError(t, errors.Join(os.Chmod("blob", 0o440), os.Symlink("blob", "link"), os.Symlink("absent", "dangling")))
	var group Group
	for _, name := range []string{"link", "dangling"} {
		require.NoError(t, group.Remove(name))
		file, err := group.CreateOverLink(name, -1)
		require.NoError(t, err)
		_, err = file.WriteString("new")
		require.NoError(t, err)
	}
	require.NoError(t, group.Commit())
	assert.Equal(t, map[string]string{"blob": "shared", "link": "new", "dangling": "new"}, contents(t))
	assert.Equal(t, fs.FileMode(0o440), mode(t, "link"))
}

func TestPipeIsNotReplaced(t *testing.T) {
	folderWith(t, nil)
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	done := make(chan error)
	go func() { done <- writeText("pipe", "streamed") }()
	text, err := os.ReadFile("pipe")
	require.NoError(t, err)
	require.NoError(t, <-done)
	assert.Equal(t, "streamed", string(text))
	assert.Equal(t, fs.ModeNamedPipe, mode(t, "pipe").Type())
}

func TestOpenDescriptorIsWrittenInPlace(t *testing.T) {
	folderWith(t, map[string]string{"log": "first "})
	log, err := os.OpenFile("log", os.O_RDWR, 0)
	require.NoError(t, err)
	defer log.Close()
	require.NoError(t, writeText(fmt.Sprint("/dev/fd/", log.Fd()), "second"))
	text, err := io.ReadAll(log)
	require.NoError(t, err)
	assert.Equal(t, "first second", string(text))
}

func TestSpaceIsReserved(t *testing.T) {
	folderWith(t, nil)
	var group Group
	defer group.Abort()
	_, err := group.Create("huge", 1<<60)
	assert.ErrorIs(t, err, syscall.ENOSPC)
	assert.ErrorContains(t, err, "needs 1.0 EiB")

	file, err := group.Create("small", 1<<20)
	require.NoError(t, err)
	info, err := file.Stat()
	require.NoError(t, err)
	assert.EqualValues(t, 1<<20, info.Size())
}

func TestKillLeavesNothing(t *testing.T) {
	const asChild = "SAFEFILE_TEST_CHILD"
	if os.Getenv(asChild) != "" {
		start(t, new(Group), "old", "lost")
		fmt.Println("written")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	self, err := os.Executable()
	require.NoError(t, err)
	before := map[string]string{"old": "kept"}
	folderWith(t, before)
	probe, err := openUnnamed(".", "probe", 0o600)
	if err != nil {
		t.Skip("this file system has no unnamed files")
	}
	require.NoError(t, probe.Close())

	child := exec.Command(self, "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), asChild+"=1")
	stdin, err := child.StdinPipe()
	require.NoError(t, err)
	defer stdin.Close()
	stdout, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	assert.Equal(t, "written\n", line)
	assert.Equal(t, before, contents(t))
}

func attributes(t *testing.T, path string) map[string]string {
	names, err := xattr.List(path)
	require.NoError(t, err)
	all := map[string]string{"mode": mode(t, path).String()}
	for _, name := range names {
		value, err := xattr.Get(path, name)
		require.NoError(t, err)
		all[name] = string(value)
	}
	return all
}

func TestAReplacedFileKeepsItsAttributesAndGainsNone(t *testing.T) {
	// user::rw- user:65534:rw- group::--- mask::rw- other::---
	const acl = "\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x06\x00\xfe\xff\x00\x00" +
		"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x06\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"
	folderWith(t, map[string]string{"shared": "", "plain": ""})
	err := errors.Join(
		xattr.Set("shared", "system.posix_acl_access", []byte(acl)),
		xattr.Set("shared", "user.origin", []byte("survey")),
		xattr.Set(".", "system.posix_acl_default", []byte(acl)),
	)
	if err != nil {
		t.Skip("this file system has no ACLs: ", err)
	}
	for _, name := range []string{"shared", "plain"} {
		before := attributes(t, name)
		require.NoError(t, writeText(name, "new"))
		assert.Equal(t, before, attributes(t, name))
	}
}

func TestAMountPointIsOverwritten(t *testing.T) {
	folderWith(t, map[string]string{"host": "a long text", "mounted": ""})
	require.NoError(t, os.Mkdir("locked", 0o777))
	require.NoError(t, os.WriteFile("locked/mounted", nil, 0o666))

	// The mounts belong to one thread, which ends with its goroutine.
	result := make(chan error)
	var noMounts error
	go func() {
		runtime.LockOSThread()
		noMounts = mountPrivately()
		if noMounts != nil {
			result <- nil
			return
		}
		result <- errors.Join(writeText("mounted", "first"), writeText("locked/mounted", "second"))
	}()
	require.NoError(t, <-result)
	if noMounts != nil {
		t.Skip("mounting needs a privilege: ", noMounts)
	}
	require.NoError(t, os.RemoveAll("locked"))
	assert.Equal(t, map[string]string{"host": "second", "mounted": ""}, contents(t))
}

// mountPrivately shows the file host under two other names, one of them in a read-only folder.
func mountPrivately() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	return errors.Join(
		unix.Mount("host", "mounted", "", unix.MS_BIND, ""),
		unix.Mount("locked", "locked", "", unix.MS_BIND, ""),
		unix.Mount("", "locked", "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, ""),
		unix.Mount("host", "locked/mounted", "", unix.MS_BIND, ""),
	)
}
