package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
)

func TestPipesGiveWhatFilesDo(t *testing.T) {
	const turn = "tlc run -e 'permute()' --memory 1MiB "
	for _, line := range []string{
		turn + "in.npy -o - | " + turn + "- -o - > out.npy",
		turn + "in.npy -o pipe & " + turn + "pipe -o out.npy; wait $!",
		turn + "- -o /dev/stdout < in.npy | " + turn + "/dev/stdin -o out.npy",
		"mkfifo p.npz; " + turn + "in.npy -o p.npz & " + turn + "p.npz -o out.npy; wait $!",
		// One reader takes two pipes in turn.
		"mkfifo second; tlc run two.tl in.npy -o pipe -o second & cat pipe > /dev/null; cat second > out.npy; wait $!",
	} {
		f := newFolder(t, "u16[40001,19]")
		f.start(line).want(done, "^$")
		assert.True(t, f.read("in.npy") == f.read("out.npy"), line)
	}
}

func TestTrailingBytesGetAWarning(t *testing.T) {
	f := newFolder(t, "u8[3]")
	f.start("cat in.npy old.npy | tlc run -e 'flip()' - -o out.npy").want(done, "warning: standard input: 25 trailing bytes")
	f.start("cat old.npy >> in.npy; tlc run -e 'flip()' in.npy -o out.npy").want(done, "warning: in.npy: 25 trailing bytes")
}

func terminal(t *testing.T) (screen, device *os.File) {
	screen, device, err := pty.Open()
	if err != nil {
		t.Skip("no terminal:", err)
	}
	t.Cleanup(func() { screen.Close(); device.Close() })
	return screen, device
}

func TestATerminalIsNotAFile(t *testing.T) {
	f := newFolder(t, "u8[3]")
	screen, device := terminal(t)
	for _, operands := range []string{"in.npy -o -", "in.npy -o " + device.Name(), "- -o old.npy"} {
		p := f.command("exec tlc run -e 'flip()' " + operands)
		p.Stdin, p.Stdout = device, device
		p.start().want(failed, "is a terminal")
	}
	require.NoError(t, device.Close())
	assert.Empty(t, drain(t, screen))
}

func TestProgressIsForLongRunsOnATerminal(t *testing.T) {
	for name, c := range map[string]struct{ flags, shown string }{
		"long":    {"", `\d% .*iB/s ETA \d+s`},
		"quiet":   {"--quiet", "^$"},
		"to file": {"2>log && cat log >&2", "^$"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t, "u8[3000000]")
			screen, device := terminal(t)
			p := f.command("tlc run -e 'flip()' in.npy -o pipe --memory 1MiB " + c.flags)
			p.Stderr = device
			p.start()
			require.NoError(t, device.Close())
			pipe := f.open(os.O_RDONLY)
			for range 2 { // a rate needs two readings
				time.Sleep(longRun)
				_, err := io.CopyN(io.Discard, pipe, 1000000)
				require.NoError(t, err)
			}
			drain(t, pipe)
			assert.Regexp(t, c.shown, drain(t, screen))
			p.want(done, "")
		})
	}
}

// sparse writes a .npy file that takes no disk: all zeros, but for its last bytes.
func (f folder) sparse(name string, spec tensor.Spec, last string) {
	header, err := npy.EncodeHeader(spec)
	require.NoError(f, err)
	f.write(name, string(header))
	file, err := os.OpenFile(f.path(name), os.O_WRONLY, 0)
	require.NoError(f, err)
	defer file.Close()
	_, err = file.WriteAt([]byte(last), int64(len(header)+spec.Len()*spec.Type.Size-len(last)))
	require.NoError(f, err)
}

func TestMoreThanFourBillionElements(t *testing.T) {
	f := newFolder(t, "u8[1]")
	f.sparse("big.npy", tensor.Spec{Type: tensor.U8, Shape: []int{70000, 70000}}, "abc")
	for _, memory := range []string{"8MiB", "64GiB"} {
		f.start("exec tlc run -e 'permute() |> flip() |> slice(:3, :2)' big.npy -o out.npy --memory "+memory).want(done, "^$")
		assert.Equal(t, "c\x00b\x00a\x00", f.read("out.npy")[128:])
	}
}

func TestTheMemoryLimitHoldsForTheWholeLanguage(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector needs memory of its own")
	}
	const limit = 40 << 20
	f := newFolder(t, "u8[1000000]")
	f.sparse("big.npy", tensor.Spec{Type: tensor.I64, Shape: []int{2048, 3072}}, "\x00")
	for _, output := range []string{
		"x |> permute()",
		"zip(u: x, v: t |> flip() -> u + v) |> pad(1, 1, 1)",
		"x |> permute() |> reshape(2048, 3072) |> permute()",
		"x |> flatten() |> take(0, t)",
	} {
		// The process waits on its second output while its peak is read.
		f.write("p.tl", "input x input t input z output y = "+output+" output wait = z")
		p := f.start(fmt.Sprint("exec tlc run p.tl big.npy big.npy in.npy -o out.npy -o pipe --memory ", limit))
		pipe := f.open(os.O_RDONLY)
		report, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
		require.NoError(t, err)
		peak, err := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindStringSubmatch(string(report))[1])
		require.NoError(t, err)
		assert.Less(t, peak<<10, limit+limit/8, output)
		require.NoError(t, pipe.Close())
		p.want(failed, "broken pipe")
	}
}
