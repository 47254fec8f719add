// Tlc compiles, proves and runs tensor reindexing programs. See docs/command.md, or tlc --help.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime/debug"

	"github.com/alecthomas/kong"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe"
)

// A command is a word that may follow tlc, and a pointer to the struct of its flags. That has a Run
// method, which may take a context.Context, and a Help method with examples.
type command struct {
	name  string
	flags any
	help  string // empty if the list of commands leaves it out
}

var commands = []command{
	{"compile", &compileCommand{}, "Fuse a program and prove its claims."},
	{"run", &runCommand{}, "Run a program on tensor files."},
	{"convert", &convertCommand{}, "Convert a whole checkpoint, by a recipe or to another format."},
	{"equiv", &equivCommand{}, "Decide whether two programs are the same."},
	{"invert", &invertCommand{}, "Print the inverse of a bijective program, and prove the round trip."},
	{"verify", &verifyCommand{}, "Check a certificate against a program."},
	{"bench", &benchCommand{}, "Time a program in memory, beside a plain copy."},
	{"draw", &drawCommand{}, "Show where each element goes, in the terminal or as SVG."},
	{"info", &infoCommand{}, "List the tensors in files."},
	{"diff", &diffCommand{}, "Compare two tensors or checkpoints, and explain how they differ."},
	{"completion", &completionCommand{}, "Print the script that makes a shell complete tlc's commands."},
	{"help", &helpCommand{}, ""},
}

// topFlags belong to no command.
type topFlags struct {
	Version kong.VersionFlag `help:"Print the version."`
}

const description = `tlc fuses a chain of tensor reindexing steps into one map, proves it right, and runs it in one pass.

Examples:

	tlc run -e 'permute(2, 0, 1)' image.npy -o planes.npy
	tlc convert fuse-experts.tl model/ -o fused/
	tlc compile -e 'roll(0, 1) |> permute()' --shape 4,6
	tlc equiv windows.tl by_hand.tl
	tlc info model.safetensors

Exit status: 0 done or proved, 1 refuted or rejected, 2 any other error, 3 undecided.`

// A status is the exit status. As an error, it says that the command has printed all there is to say.
type status int

const (
	done status = iota
	refuted
	failed
	undecided
)

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() { os.Exit(int(report(execute(os.Args[1:])))) }

func execute(args []string) error {
	if line := os.Getenv("COMP_LINE"); line != "" {
		return answerShell(newParser(commands).Model.Node, line)
	}
	parser := newParser(commandsFor(args))
	if len(args) == 0 {
		parser.Stdout = os.Stderr
		return errors.Join(helpCommand{}.Run(parser), failed)
	}
	parsed, err := parser.Parse(inKongsOrder(parser.Model.Node, args))
	if usage, ok := errors.AsType[*kong.ParseError](err); ok {
		return fmt.Errorf("%w (see %s --help)", err, commandPath(usage.Context))
	}
	if err != nil {
		return err
	}
	return parsed.Run(parser)
}

// commandsFor returns only the command that the arguments start with, if they do. To read the flags of
// all commands takes longer than to prove a small claim.
func commandsFor(args []string) []command {
	for _, c := range commands {
		if len(args) > 0 && args[0] == c.name && c.name != "help" {
			return []command{c}
		}
	}
	return commands
}

func newParser(known []command) *kong.Kong {
	options := []kong.Option{
		kong.Name("tlc"),
		kong.Description(description),
		kong.Vars{"version": "tlc " + version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.KindMapper(reflect.String, kong.MapperFunc(verbatim)),
		kong.BindTo(context.Background(), (*context.Context)(nil)),
	}
	for _, c := range known {
		var tags []string
		if c.help == "" {
			tags = []string{`hidden:""`}
		}
		options = append(options, kong.DynamicCommand(c.name, c.help, "", c.flags, tags...))
	}
	return kong.Must(&topFlags{}, options...)
}

func commandPath(parsed *kong.Context) string {
	if parsed == nil || parsed.Selected() == nil {
		return "tlc"
	}
	return parsed.Selected().FullPath()
}

// report prints an error, and returns the exit status that it stands for.
func report(err error) status {
	if err == nil {
		return done
	}
	if s, ok := errors.AsType[status](err); ok {
		return s
	}
	_, isClaim := errors.AsType[*tlc.ClaimError](err)
	fault, inProgram := errors.AsType[*ir.Error](err)
	hasPlace := inProgram && fault.Source != nil && fault.Pos.Line > 0
	if isClaim || hasPlace {
		fmt.Fprintln(os.Stderr, err) // it starts with file:line:column, which editors look for
	} else {
		fmt.Fprintln(os.Stderr, "tlc:", err)
	}
	if isClaim || errors.Is(err, recipe.ErrIrreversible) {
		return refuted
	}
	return failed
}

func note(message string) { fmt.Fprintln(os.Stderr, "tlc: note:", message) }
func warn(message string) { fmt.Fprintln(os.Stderr, "tlc: warning:", message) }

// version returns what the go command recorded: a tag, or the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// helpCommand makes "tlc help run" mean "tlc run --help".
type helpCommand struct {
	Command []string `arg:"" optional:""`
}

func (c helpCommand) Run(parser *kong.Kong) error {
	traced, err := kong.Trace(parser, c.Command)
	if err != nil {
		return err
	}
	if traced.Error != nil {
		return traced.Error
	}
	return traced.PrintUsage(false)
}
