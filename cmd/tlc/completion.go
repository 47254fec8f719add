package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return `Add the line for your shell to its start-up file:

	source <(tlc completion bash)
	source <(tlc completion zsh)
	tlc completion fish | source`
}

// hooks make each shell ask tlc itself for completions, with the line so far in COMP_LINE.
var hooks = map[string]string{
	"bash": "complete -o default -C tlc tlc",
	"zsh":  "(( $+functions[compdef] )) || { autoload -U compinit && compinit }\nautoload -U bashcompinit && bashcompinit\ncomplete -o default -C tlc tlc",
	"fish": "complete -c tlc -f -a '(env COMP_LINE=(commandline -cp) tlc)'",
}

func (c completionCommand) Run() error {
	_, err := fmt.Println(hooks[c.Shell])
	return err
}

// answerShell prints the ways to complete the last word of a command line.
func answerShell(root *kong.Node, line string) error {
	if cursor, err := strconv.Atoi(os.Getenv("COMP_POINT")); err == nil && 0 <= cursor && cursor < len(line) {
		line = line[:cursor]
	}
	start := strings.LastIndexAny(line, " \t=") + 1 // a shell completes what follows "=" by itself
	word := line[start:]
	for _, candidate := range candidates(root, strings.Fields(line[:start]), word) {
		if !strings.HasPrefix(candidate, word) {
			continue
		}
		if _, err := fmt.Println(candidate); err != nil {
			return err
		}
	}
	return nil
}

// candidates returns what may stand where word does, after the words before.
func candidates(root *kong.Node, before []string, word string) (names []string) {
	command := commandAmong(root, before)
	switch {
	case strings.HasPrefix(word, "-"):
		for _, flag := range slices.Concat(command.AllFlags(true)...) {
			names = append(names, "--"+flag.Name)
		}
	case command == root:
		for _, child := range root.Leaves(true) {
			names = append(names, child.Name)
		}
	case len(command.Positional) > 0 && command.Positional[0].Enum != "":
		names = command.Positional[0].EnumSlice()
	default:
		names = filesBeside(word)
	}
	return names
}

// commandAmong returns the first command that one of the words names, or else the root.
func commandAmong(root *kong.Node, words []string) *kong.Node {
	for _, word := range words {
		for _, child := range root.Children {
			if child.Name == word {
				return child
			}
		}
	}
	return root
}

// filesBeside lists the folder that a partly typed path lies in.
func filesBeside(path string) (paths []string) {
	folder, _ := filepath.Split(path)
	entries, _ := os.ReadDir(cmp.Or(folder, ".")) // a folder that cannot be read offers nothing
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		paths = append(paths, folder+name)
	}
	return paths
}
