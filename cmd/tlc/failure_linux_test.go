package main

import (
	"fmt"
	"io/fs"
	"os"
	ossignal "os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stalled writes all of old.npy's replacement, and then waits on the pipe.
const stalled = "exec tlc run two.tl in.npy -o old.npy -o pipe"

func TestASignalLosesNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		for line, flag := range map[string]int{stalled: os.O_RDONLY, "exec tlc run -e 'flip()' pipe -o old.npy": os.O_WRONLY} {
			if ossignal.Ignored(signal) {
				continue // the test itself was started so, and tlc would inherit that
			}
			f := newFolder(t, "u8[1000000]")
			p := f.start(line)
			f.open(flag)
			require.NoError(t, p.Process.Signal(signal))
			if signal == syscall.SIGKILL {
				assert.ErrorContains(t, p.Wait(), "killed")
			} else {
				p.want(failed, "interrupted.*"+signal.String())
			}
			f.wantUntouched()
		}
	}
}

func TestAHangupUnderNohupIsIgnored(t *testing.T) {
	f := newFolder(t, "u8[1000000]")
	p := f.start("trap '' HUP; " + stalled)
	pipe := f.open(os.O_RDONLY)
	require.NoError(t, p.Process.Signal(syscall.SIGHUP))
	assert.True(t, f.read("in.npy") == drain(t, pipe))
	p.want(done, "^$")
}

func TestAClosedPipeLosesNothing(t *testing.T) {
	for _, line := range []string{stalled, "exec tlc run two.tl in.npy -o old.npy -o - >pipe"} {
		f := newFolder(t, "u8[1000000]")
		p := f.start(line)
		require.NoError(t, f.open(os.O_RDONLY).Close())
		p.want(failed, "write (pipe|standard output): broken pipe")
		f.wantUntouched()
	}
}

func TestAnInputThatChangesLosesNothing(t *testing.T) {
	const length = 128 + 1000000
	for _, memory := range []string{"1MiB", "1GiB"} { // read, and mapped
		for size, message := range map[int64]string{5000: "shrank", length - 1: "shrank", length + 1: "changed"} {
			f := newFolder(t, "u8[1000000]")
			require.NoError(t, os.Chtimes(f.path("in.npy"), time.Time{}, time.Unix(0, 0)))
			p := f.start("exec tlc run two.tl in.npy -o pipe -o old.npy --memory " + memory)
			pipe := f.open(os.O_RDONLY)
			require.NoError(t, os.Truncate(f.path("in.npy"), size))
			drain(t, pipe)
			p.want(failed, "^tlc: in.npy: the file "+message)
			f.wantUntouched()
		}
	}
}

func TestAnOutputThatCannotBeWrittenLosesNothing(t *testing.T) {
	for line, message := range map[string]string{
		"exec tlc run -e 'broadcast(1 << 40, 1000000)' in.npy -o old.npy":         "old.npy: no space left.*needs",
		"exec tlc run two.tl in.npy -o old.npy -o /dev/full":                      "/dev/full: no space left",
		"ulimit -f 100; exec tlc run two.tl in.npy -o old.npy -o new.npy":         "old.npy: file too large",
		"ulimit -f 100; cat in.npy | tlc run -e 'flip()' - -o - --memory 1MiB":    "file too large",
		"head -c 5000 in.npy | tlc run -e 'flip()' - -o old.npy":                  "standard input: truncated",
		"head -c 5000 in.npy | tlc run -e 'flip()' - -o old.npy --memory 1000KiB": "standard input: truncated",
	} {
		f := newFolder(t, "u8[1000000]")
		f.start(line).want(failed, message)
		f.wantUntouched()
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	f := newFolder(t, "u8[1000000]")
	disk := folder{t, t.TempDir()}
	if err := syscall.Mount("tmpfs", disk.dir, "tmpfs", 0, "size=1500k"); err != nil {
		t.Skip("cannot mount a small disk:", err)
	}
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(disk.dir, 0)) })
	disk.write("old.npy", oldContents)
	for _, line := range []string{
		// The first output fits, and the second does not.
		"exec tlc run two.tl in.npy -o %[1]s/old.npy -o %[1]s/new.npy",
		// Standard output reserves nothing, so the disk fills while it is written.
		"exec 3>%[1]s/gone; rm %[1]s/gone; exec tlc run two.tl in.npy -o %[1]s/old.npy -o - >&3",
		"tlc run -e 'broadcast(2, 1000000)' in.npy -o - | TMPDIR=%[1]s tlc run -e 'flip()' - -o old.npy --memory 1MiB",
	} {
		f.start(fmt.Sprintf(line, disk.dir)).want(failed, "no space left")
		f.wantUntouched()
		disk.wantUntouched()
	}
}

func TestReplacingKeepsPermissionsAndLinks(t *testing.T) {
	f := newFolder(t, "u8[10]")
	require.NoError(t, os.Chmod(f.path("old.npy"), 0o604))
	require.NoError(t, os.Symlink("old.npy", f.path("link.npy")))
	f.start("umask 027; exec tlc run two.tl in.npy -o new.npy -o link.npy").want(done, "^$")
	assert.Equal(t, f.read("in.npy"), f.read("old.npy"))
	for name, mode := range map[string]fs.FileMode{"old.npy": 0o604, "new.npy": 0o640, "link.npy": fs.ModeSymlink | 0o777} {
		info, err := os.Lstat(f.path(name))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode(), name)
	}
}
