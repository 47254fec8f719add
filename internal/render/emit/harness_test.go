package emit_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// A trial is one call of a generated function, which must print what tlc's own run gives.
type trial struct {
	program *tlc.Program
	report  *tlc.Report
	sizes   map[string]int64
	buffers []*tensor.Tensor // the outputs, then the inputs
	want    string           // a pattern for the outputs in hexadecimal, or for an error
}

func (tr trial) outputs() int { return len(tr.report.Outputs) }

func (tr trial) sizeArguments() (args []string) {
	for _, name := range tr.report.Sizes {
		args = append(args, fmt.Sprint(tr.sizes[name]))
	}
	return args
}

// contents returns what a buffer holds before the call, as a string literal of Go and of C.
func (tr trial) contents(k int) string {
	var text strings.Builder
	for _, b := range tr.buffers[k].Bytes() {
		if k < tr.outputs() {
			b = 1
		}
		fmt.Fprintf(&text, `\x%02x`, b)
	}
	return `"` + text.String() + `"`
}

const goHarness = `package main

import ("fmt"; "unsafe")

func view[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

func load[T any](n int, data string) []T {
	s := make([]T, n)
	copy(view(s), data)
	return s
}

func show(err error, outputs ...[]byte) {
	if err != nil {
		fmt.Print(err, ";")
	}
	for _, output := range outputs {
		fmt.Printf("%x;", output)
	}
	fmt.Println()
}
`

func goType(t ir.Type) string {
	switch s := t.Scalar; {
	case s == ir.Opaque:
		return fmt.Sprintf("[%d]byte", t.Size)
	case s.IsNarrow(), s == ir.F16, s == ir.BF16:
		return fmt.Sprint("uint", 8*t.Size)
	}
	return t.Scalar.Names().NumPy
}

func runGo(t *testing.T, trials []trial) {
	files := map[string]string{"go.mod": "module trials\ngo 1.21\n"}
	main := goHarness
	calls := ""
	for i, tr := range trials {
		var code bytes.Buffer
		require.NoError(t, tr.report.WriteGo(&code, "", fmt.Sprint("F", i)), "%v", tr.program)
		files[fmt.Sprintf("f%d.go", i)] = code.String()
		main += fmt.Sprintf("func trial%d() {\n", i)
		calls += fmt.Sprintf("trial%d()\n", i)
		var args, views []string
		for k, b := range tr.buffers {
			main += fmt.Sprintf("b%d := load[%s](%d, %s)\n", k, goType(b.Spec().Type), length(b), tr.contents(k))
			args = append(args, fmt.Sprint("b", k))
			views = append(views, fmt.Sprintf("view(b%d)", k))
		}
		main += fmt.Sprintf("show(F%d(%s), %s)\n}\n", i, commas(append(args, tr.sizeArguments()...)), commas(views[:tr.outputs()]))
	}
	files["main.go"] = main + "func main() {\n" + calls + "}\n"
	folder := writeFolder(t, files)
	if *thorough {
		command(t, folder, "go", "vet", ".")
	}
	compare(t, trials, command(t, folder, "go", "run", "."))
}

const cHarness = `#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *load(size_t bytes, const char *data) { return memcpy(malloc(bytes ? bytes : 1), data, bytes); }

static void show(const unsigned char *output, size_t bytes) {
	for (size_t k = 0; k < bytes; k++) printf("%02x", output[k]);
	printf(";");
}
`

var (
	cMain      = regexp.MustCompile(`(?s)TLC_API const char \*f\d+\((.*?)\) \{`)
	cIndex     = regexp.MustCompile(`(?s)position in (\w+)[a-z ]* from which the element of (\w+) at a flat position.*?int64_t (\w+)\((.*?)\) \{`)
	cParameter = regexp.MustCompile(`(\w+)\s*(?:,|$)`)
	fills      = regexp.MustCompile(`\b(pad|full|const)\b`)
	computes   = regexp.MustCompile(`\b(map|zip|cast|bitcast|arange)\(`)
)

func parameterNames(list string) (names []string) {
	for _, match := range cParameter.FindAllStringSubmatch(list, -1) {
		names = append(names, match[1])
	}
	return names
}

// callInC names its variables as the parameters, so that they serve the index functions too.
func (tr trial) callInC(function, code string) string {
	names := parameterNames(cMain.FindStringSubmatch(code)[1])
	var text strings.Builder
	var buffers []string
	values := map[string]any{}
	for k, b := range tr.buffers {
		fmt.Fprintf(&text, "void *%s = load(%d, %s);\n", names[2*k], len(b.Bytes()), tr.contents(k))
		buffers = append(buffers, names[2*k])
		values[names[2*k+1]] = length(b)
		if size := regexp.MustCompile(`//   ` + names[2*k] + `: .*each of (\w+) bytes`).FindStringSubmatch(code); size != nil {
			values[size[1]] = b.Spec().Type.Size
		}
	}
	for k, size := range tr.sizeArguments() {
		values[names[len(names)-len(tr.report.Sizes)+k]] = size
	}
	for name, value := range values {
		fmt.Fprintf(&text, "int64_t %s = %v;\n", name, value)
	}
	fmt.Fprintf(&text, "const char *err = %s(%s);\nif (err) printf(\"%%s;\", err);\n", function, commas(names))
	for _, index := range cIndex.FindAllStringSubmatch(code, -1) {
		if computes.MatchString(tr.program.String()) {
			break
		}
		output := tr.buffers[slices.Index(buffers, index[2])]
		fmt.Fprintf(&text, `for (int64_t position = 0; !err && position < %d; position++) {
			char *inputs[] = {%s};
			int input[] = {%d};
			int64_t from = %s(%s);
			if (from == -1 ? %d : memcmp((char *)%s + position * %d, inputs[*input] + from * %[8]d, %[8]d)) printf("wrong index;");
		}`+"\n", length(output), commas(buffers[tr.outputs():]), slices.Index(buffers, index[1])-tr.outputs(), index[3], commas(parameterNames(index[4])),
			map[bool]int{false: 1}[fills.MatchString(tr.program.String())], index[2], output.Spec().Type.Size)
	}
	for k, name := range buffers {
		if k < tr.outputs() {
			fmt.Fprintf(&text, "show(%s, %d);\n", name, len(tr.buffers[k].Bytes()))
		}
		fmt.Fprintf(&text, "free(%s);\n", name)
	}
	return text.String() + "puts(\"\");\n"
}

func runC(t *testing.T, trials []trial) {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler")
	}
	files := map[string]string{}
	main := cHarness
	calls := ""
	for i, tr := range trials {
		var code bytes.Buffer
		name := fmt.Sprint("f", i)
		require.NoError(t, tr.report.WriteC(&code, name), "%v", tr.program)
		files[name+".h"] = code.String()
		main += fmt.Sprintf("#include \"%s.h\"\nstatic void trial%d(void) {\n%s}\n", name, i, tr.callInC(name, code.String()))
		calls += fmt.Sprintf("trial%d();\n", i)
	}
	files["main.c"] = main + "int main(void) {\n" + calls + "return 0;\n}\n"
	folder := writeFolder(t, files)
	flags := []string{"-std=c99", "-Wall", "-Wextra", "-Werror", "-o", "trials.exe"}
	if *thorough {
		flags = append(flags, "-fsanitize=undefined", "-fno-sanitize-recover=all")
	}
	command(t, folder, "cc", append(flags, "main.c", "-lm")...)
	compare(t, trials, command(t, folder, filepath.Join(folder, "trials.exe")))
}

func length(t *tensor.Tensor) int { return len(t.Bytes()) / t.Spec().Type.Size }

func commas(words []string) string { return strings.Join(words, ", ") }

func writeFolder(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return folder
}

func command(t *testing.T, folder, name string, args ...string) string {
	cmd := exec.Command(name, args...)
	cmd.Dir = folder
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output[max(0, len(output)-3000):])
	return string(output)
}

func compare(t *testing.T, trials []trial, printed string) {
	lines := strings.Split(strings.TrimSpace(printed), "\n")
	require.Len(t, lines, len(trials))
	for i, tr := range trials {
		assert.Regexp(t, "^"+tr.want+"$", strings.TrimSpace(lines[i]), "trial %d, at %v:\n%v", i, tr.sizes, tr.program)
	}
}
