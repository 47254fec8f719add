package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/alecthomas/kong"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/ir"
)

type compileCommand struct {
	Args []string `arg:"" optional:"" name:"program" help:"A .tl file."`
	programFlags
	shapeFlags
	indexTypeFlag
	configFlag
	JSON        bool   `xor:"format" help:"Print the report as JSON."`
	Certificate string `placeholder:"FILE" help:"Write the proofs to a file, for tlc verify."`
	Emit        string `xor:"format" placeholder:"go|c|smt" help:"Print the map as Go or C, or the obligations as SMT-LIB, in place of the report."`
	Package     string `placeholder:"NAME" help:"With --emit go, the package. The default is $$GOPACKAGE, or main."`
	Func        string `placeholder:"NAME" help:"With --emit go or c, the function. The default comes from the program's file name."`
	Output      string `short:"o" placeholder:"FILE" help:"Write to a file in place of standard output."`
}

// indexTypeFlag belongs to the commands that can make a claim about overflow.
type indexTypeFlag struct {
	IndexType string `placeholder:"i32|u32|i64|u64" help:"Also claim that every part of every index that is evaluated fits this type."`
}

func (f indexTypeFlag) addTo(program *tlc.Program) (*tlc.Program, error) {
	if f.IndexType == "" {
		return program, nil
	}
	scalar, _ := ir.ScalarNamed(f.IndexType)
	if !scalar.IsInteger() {
		return nil, fmt.Errorf("--index-type %s: write an integer type, such as i32, u32, i64 or u64", f.IndexType)
	}
	return program.WithIndexType(scalar.Type())
}

func (compileCommand) Help() string {
	return `Without shapes, everything is proved for all sizes that meet the conditions in the report's last line.

Examples:

	tlc compile examples/patches.tl
	tlc compile -e 'permute(2, 0, 1) |> flatten()' --shape 'u8[480,640,3]'
	tlc compile -e 'pull(i: n -> i ^ 1)' --shape n --assume 'n % 2 == 0 and n < 1 << 31' --index-type i32
	tlc compile examples/patches.tl --certificate proof.json
	tlc compile examples/patches.tl --emit go -o patches.go`
}

func (c compileCommand) Run(ctx context.Context, parsed *kong.Context) error {
	if len(c.Steps) == 0 && isRecipe(c.Args) {
		return c.compileRecipe(ctx, parsed, c.Config)
	}
	if c.Config != "" {
		return errConfigAlone
	}
	emit, err := c.emitter()
	if err != nil {
		return err
	}
	report, err := c.compile(ctx)
	if err != nil {
		return err
	}
	if c.emitsCode() && report.Status != tlc.Proved {
		fmt.Fprintf(os.Stderr, "%v, so no code is generated\n", report)
		return verdictStatus(report)
	}

	printed := result{path: c.Output}
	if err := emit(report, &printed.text); err != nil {
		return err
	}
	results := []*result{&printed}
	switch {
	case c.Certificate == "":
	case report.Status != tlc.Proved:
		warn(fmt.Sprintf("%s is not written, since a claim is %v", c.Certificate, report.Status))
	default:
		certificate := result{path: c.Certificate}
		if err := report.WriteCertificate(&certificate.text); err != nil {
			return err
		}
		results = append(results, &certificate)
	}
	return cmp.Or(deliverAll(c.Args, results...), verdictStatus(report))
}

var errConfigAlone = errors.New("--config needs a recipe")

func (c compileCommand) compile(ctx context.Context) (*tlc.Report, error) {
	program, specs, err := c.loadShaped(c.programFlags, c.Args)
	if err != nil {
		return nil, err
	}
	program, err = c.addTo(program)
	if err != nil {
		return nil, err
	}
	return program.CompileContext(ctx, specs...)
}

func (c compileCommand) emitsCode() bool { return c.Emit == "go" || c.Emit == "c" }

// emitter returns the function that writes what the flags ask for.
func (c compileCommand) emitter() (func(*tlc.Report, *bytes.Buffer) error, error) {
	if c.Package != "" && c.Emit != "go" {
		return nil, errors.New("--package needs --emit go")
	}
	if c.Func != "" && !c.emitsCode() {
		return nil, errors.New("--func needs --emit go or --emit c")
	}
	switch c.Emit {
	case "":
		return func(report *tlc.Report, text *bytes.Buffer) error { return writeReport(report, text, c.JSON) }, nil
	case "go":
		pkg := cmp.Or(c.Package, os.Getenv("GOPACKAGE"))
		return func(report *tlc.Report, text *bytes.Buffer) error { return report.WriteGo(text, pkg, c.Func) }, nil
	case "c":
		return func(report *tlc.Report, text *bytes.Buffer) error { return report.WriteC(text, c.Func) }, nil
	case "smt":
		return func(report *tlc.Report, text *bytes.Buffer) error { return report.WriteSMT(text) }, nil
	}
	return nil, errors.New("--emit must be go, c or smt")
}

func writeReport(report *tlc.Report, text *bytes.Buffer, asJSON bool) error {
	if !asJSON {
		_, err := fmt.Fprintln(text, report)
		return err
	}
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// A result is a text for a file or, if the path is empty or "-", for standard output.
type result struct {
	path string
	text bytes.Buffer
}

// deliverAll writes all the files or none, and then prints the rest. It replaces none of the programs.
func deliverAll(programs []string, results ...*result) error {
	var group safefile.Group
	defer group.Abort()
	for _, path := range programs {
		group.Protect(path, "the program")
	}

	var printed []*result
	for _, r := range results {
		if r.path == "" || r.path == "-" {
			printed = append(printed, r)
			continue
		}
		file, err := group.Create(r.path, -1)
		if err != nil {
			return err
		}
		if _, err := r.text.WriteTo(file); err != nil {
			return fmt.Errorf("cannot write %s: %w", r.path, err)
		}
	}
	if len(printed) > 1 {
		return errors.New("two results cannot both go to standard output; name a file for one")
	}
	if err := group.Commit(); err != nil || len(printed) == 0 {
		return err
	}
	_, err := printed[0].text.WriteTo(os.Stdout)
	return err
}

// deliver is deliverAll for one text.
func deliver(path string, text *bytes.Buffer, programs ...string) error {
	return deliverAll(programs, &result{path, *text})
}

func verdictStatus(report *tlc.Report) error {
	return map[tlc.Verdict]error{tlc.Refuted: refuted, tlc.Undecided: undecided}[report.Status]
}
