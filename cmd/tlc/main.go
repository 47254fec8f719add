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

// commands is the command line. Each command has a Run method, which may take a context.Context,
// and a Help method with examples.
type commands struct {
	Compile    compileCommand    `cmd:"" help:"Fuse a program and prove its claims."`
	Run        runCommand        `cmd:"" help:"Run a program on tensor files."`
	Convert    convertCommand    `cmd:"" help:"Convert a whole checkpoint, by a recipe or to another format."`
	Equiv      equivCommand      `cmd:"" help:"Decide whether two programs are the same."`
	Invert     invertCommand     `cmd:"" help:"Print the inverse of a bijective program, and prove the round trip."`
	Verify     verifyCommand     `cmd:"" help:"Check a certificate against a program."`
	Bench      benchCommand      `cmd:"" help:"Time a program in memory, beside a plain copy."`
	Draw       drawCommand       `cmd:"" help:"Show where each element goes, in the terminal or as SVG."`
	Info       infoCommand       `cmd:"" help:"List the tensors in files."`
	Diff       diffCommand       `cmd:"" help:"Compare two tensors or checkpoints, and explain how they differ."`
	Completion completionCommand `cmd:"" help:"Print the script that makes a shell complete tlc's commands."`
	Help       helpCommand       `cmd:"" hidden:""`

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
	parser, err := kong.New(&commands{},
		kong.Name("tlc"),
		kong.Description(description),
		kong.Vars{"version": "tlc " + version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.KindMapper(reflect.String, kong.MapperFunc(verbatim)),
		kong.BindTo(context.Background(), (*context.Context)(nil)),
	)
	if err != nil {
		return err
	}
	if line := os.Getenv("COMP_LINE"); line != "" {
		return answerShell(parser.Model.Node, line)
	}
	if len(args) == 0 {
		parser.Stdout = os.Stderr
		return errors.Join(helpCommand{}.Run(parser), failed)
	}
	command, err := parser.Parse(inKongsOrder(parser.Model.Node, args))
	if usage, ok := errors.AsType[*kong.ParseError](err); ok {
		return fmt.Errorf("%w (see %s --help)", err, commandPath(usage.Context))
	}
	if err != nil {
		return err
	}
	return command.Run(parser)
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
