package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/safefile"
)

type compileCommand struct {
	Args []string `arg:"" optional:"" name:"program" predictor:"file" help:"A .tl file."`
	programFlags
	shapeFlags
	JSON        bool   `xor:"format" help:"Print the report as JSON."`
	Certificate string `placeholder:"FILE" predictor:"file" help:"Write the proofs to a file, for tlc verify."`
	Emit        string `xor:"format" placeholder:"go|c|smt" help:"Print the map as Go or C, or the obligations as SMT-LIB, in place of the report."`
	Package     string `placeholder:"NAME" help:"With --emit go, the package. The default is $$GOPACKAGE, or main."`
	Func        string `placeholder:"NAME" help:"With --emit go or c, the function. The default comes from the program's file name."`
	Output      string `short:"o" placeholder:"FILE" predictor:"file" help:"Write to a file in place of standard output."`
}

func (compileCommand) Help() string {
	return `Without shapes, everything is proved for all sizes that meet the listed requirements.

Examples:

	tlc compile examples/patches.tl
	tlc compile -e 'permute(2, 0, 1) |> flatten()' --shape 'u8[480,640,3]'
	tlc compile examples/patches.tl --certificate proof.json
	tlc compile examples/patches.tl --emit go -o patches.go`
}

func (c compileCommand) Run() error {
	emit, err := c.emitter()
	if err != nil {
		return err
	}
	program, specs, err := c.loadShaped(c.programFlags, c.Args)
	if err != nil {
		return err
	}
	report, err := program.Compile(specs...)
	if err != nil {
		return err
	}
	if c.emitsCode() && report.Status != tlc.Proved {
		fmt.Fprintf(os.Stderr, "%v, so no code is generated\n", report)
		return verdictStatus(report)
	}
	var text bytes.Buffer
	if err := emit(report, &text); err != nil {
		return err
	}
	if c.Certificate != "" && report.Status != tlc.Proved {
		warn(fmt.Sprintf("%s is not written, since a claim is %v", c.Certificate, report.Status))
	} else if c.Certificate != "" {
		err := safefile.Write(c.Certificate, -1, func(f *safefile.File) error { return report.WriteCertificate(f) })
		if err != nil {
			return err
		}
	}
	if err := deliver(c.Output, &text); err != nil {
		return err
	}
	return verdictStatus(report)
}

func (c compileCommand) emitsCode() bool { return c.Emit == "go" || c.Emit == "c" }

// emitter returns the function that writes what the flags ask for.
func (c compileCommand) emitter() (func(*tlc.Report, *bytes.Buffer) error, error) {
	if c.Package != "" && c.Emit != "go" {
		return nil, errors.New("--package needs --emit go")
	} else if c.Func != "" && !c.emitsCode() {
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

// deliver writes text to a file, which keeps its old contents if that fails, or else to standard output.
func deliver(path string, text *bytes.Buffer) error {
	if path == "" || path == "-" {
		_, err := text.WriteTo(os.Stdout)
		return err
	}
	return safefile.Write(path, -1, func(f *safefile.File) error {
		_, err := text.WriteTo(f)
		return err
	})
}

func verdictStatus(report *tlc.Report) error {
	return map[tlc.Verdict]error{tlc.Refuted: refuted, tlc.Undecided: undecided}[report.Status]
}
