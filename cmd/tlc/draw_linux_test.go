package main

import (
	"io"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDrawSuitsTheTerminal(t *testing.T) {
	draw := func(env ...string) string {
		command := exec.Command("tlc", "draw", "-e", "flip()", "--shape", "2,40")
		command.Env = append(append(command.Environ(), "TERM=xterm", "NO_COLOR=", "COLORTERM="), env...)
		screen, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 60})
		require.NoError(t, err)
		defer screen.Close()
		text, _ := io.ReadAll(screen) // It ends with an error, when the command does.
		require.NoError(t, command.Wait())
		return string(text)
	}
	assert.Contains(t, draw(), ";48;5;")
	assert.Contains(t, draw("COLORTERM=truecolor"), ";48;2;")
	assert.NotContains(t, draw("TERM=dumb"), "\x1b")
	plain := draw("NO_COLOR=1")
	assert.NotContains(t, plain, "\x1b")
	for line := range strings.Lines(plain) {
		if strings.HasPrefix(line, " ") {
			assert.Less(t, utf8.RuneCountInString(line), 60)
		}
	}
}
