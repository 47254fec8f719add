package tlc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/tensor"
)

// A Builder makes a program from Go calls, with a method for each statement and source. The program
// gets the same checks and proofs as one that was parsed. The zero value is ready to use.
//
// An argument of type any is a Go number, or a string that holds one expression of the language,
// such as "2*h". In a list of sizes, a slice stands for its elements. No string can add a step or a
// statement. The first fault is kept until [Builder.Program] returns it.
type Builder struct {
	statements []string
	lets       int
	err        error
}

// Program returns the program so far.
func (b *Builder) Program() (*Program, error) {
	if b.err != nil {
		return nil, b.err
	}
	return Parse("built program", strings.Join(b.statements, "\n"))
}

// Param declares a param. If value is nil it has no default, and needs [Program.Set].
func (b *Builder) Param(name string, value any) {
	if value == nil {
		b.state("param %s", b.name(name))
	} else {
		b.state("param %s = %s", b.name(name), b.expr(value))
	}
}

// Input declares an input. A zero t allows any type. One size may be "...", which stands for any
// number of axes. With no sizes at all the input may have any shape; an empty slice means rank 0.
func (b *Builder) Input(name string, t tensor.Type, sizes ...any) Chain {
	scalar := ""
	if t.Known() {
		scalar = b.scalar(t)
	}
	if len(sizes) == 0 {
		sizes = []any{"..."}
	}
	b.state("input %s: %s[%s]", b.name(name), scalar, b.list(sizes))
	return Chain{b, name}
}

// Const declares a literal tensor, with the real values of anything that [tensor.From] takes.
func (b *Builder) Const(name string, values any) Chain {
	t, err := tensor.From(values)
	if err == nil && t.Len() > ir.MaxTableLength {
		err = ir.ErrTableLength
	}
	if err == nil && (t.Type().Scalar == ir.Opaque || t.Type().Scalar.IsComplex()) {
		err = fmt.Errorf("a program cannot write elements of the type %v; make it an input", t.Type())
	}
	if err != nil {
		b.fail("const %s: %w", name, err)
		return Chain{b, name}
	}
	scalar := t.Type().Scalar
	var elements []string
	for element := range slices.Chunk(t.Canonical().Bytes(), scalar.Size()) {
		var word [8]byte
		copy(word[:], element)
		elements = append(elements, ir.ElementString(scalar, scalar.Wrap(int64(binary.LittleEndian.Uint64(word[:])))))
	}
	flat := Chain{b, name}
	if len(t.Shape()) != 1 {
		flat.text = b.freshName()
	}
	b.state("const %s = %v[%s]", b.name(flat.text), scalar, strings.Join(elements, ", "))
	if flat.text == name {
		return flat
	}
	return b.Let(name, flat.Reshape(t.Shape()))
}

// Let names a tensor, so that the index of a pull can read it as a table.
func (b *Builder) Let(name string, x Chain) Chain {
	b.state("let %s = %s", b.name(name), b.tensor(x))
	return Chain{b, name}
}

// Output names a tensor and writes it.
func (b *Builder) Output(name string, x Chain) Chain {
	b.state("output %s = %s", b.name(name), b.tensor(x))
	return Chain{b, name}
}

// Assert claims that x and y are equal for every input.
func (b *Builder) Assert(x, y Chain) { b.state("assert %s == %s", b.tensor(x), b.tensor(y)) }

// Concat joins tensors along an axis.
func (b *Builder) Concat(axis int, parts ...Chain) Chain { return b.join("concat", axis, parts) }

// Stack joins tensors along a new axis.
func (b *Builder) Stack(axis int, parts ...Chain) Chain { return b.join("stack", axis, parts) }

func (b *Builder) join(verb string, axis int, parts []Chain) Chain {
	args := []string{strconv.Itoa(axis)}
	for _, part := range parts {
		args = append(args, b.tensor(part))
	}
	return b.chain("%s(%s)", verb, strings.Join(args, ", "))
}

// Full has one value everywhere.
func (b *Builder) Full(t tensor.Type, value any, sizes ...any) Chain {
	return b.chain("full(%s[%s], %s)", b.scalar(t), b.list(sizes), b.expr(value))
}

// Zip computes value, such as "u + v", from the elements of operands, whose shapes broadcast.
func (b *Builder) Zip(operands map[string]Chain, value string) Chain {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(operands)) {
		args = append(args, b.name(name)+": "+b.tensor(operands[name]))
	}
	return b.chain("zip(%s -> %s)", strings.Join(args, ", "), b.expr(value))
}

func (b *Builder) state(format string, args ...any) {
	if b != nil {
		b.statements = append(b.statements, fmt.Sprintf(format, args...))
	}
}

// fail keeps the first fault. A zero Chain has no builder; it is a fault wherever it is used.
func (b *Builder) fail(format string, args ...any) {
	if b != nil && b.err == nil {
		b.err = fmt.Errorf(format, args...)
	}
}

// longestChain is the length of text past which a chain gets a name, so that using it twice does
// not double the program.
const longestChain = 400

func (b *Builder) chain(format string, args ...any) Chain {
	x := Chain{b, fmt.Sprintf(format, args...)}
	if b != nil && len(x.text) > longestChain {
		return b.Let(b.freshName(), x)
	}
	return x
}

func (b *Builder) freshName() string {
	b.lets++
	return "_" + strconv.Itoa(b.lets)
}

// The methods below turn a caller's argument into text that is one piece of a program.

func (b *Builder) tensor(x Chain) string {
	if x.builder != b {
		b.fail("a chain is from another builder, or from none")
	}
	return x.text
}

func (b *Builder) name(name string) string {
	if !parser.IsName(name) {
		b.fail("%q cannot be a name: it must be letters, digits and _, and no reserved word", name)
	}
	return name
}

func (b *Builder) scalar(t tensor.Type) string {
	if t.Scalar == ir.Opaque {
		b.fail("a program cannot name the type %q", t)
	}
	return t.Scalar.String()
}

func (b *Builder) expr(value any) string {
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return ir.ElementString(ir.F64, int64(math.Float64bits(v.Float())))
	case v.Kind() == reflect.String:
		exprs, err := parser.ParseExprs("expression", v.String())
		if err == nil && len(exprs) == 1 {
			return exprs[0].String()
		}
		b.fail("%w", errors.Join(fmt.Errorf("%q is not one expression", value), err))
	default:
		b.fail("expected a number or a string, found %T", value)
	}
	return ""
}

// entries returns the text of each size in a list, which may hold lists.
func (b *Builder) entries(sizes any, depth int) (texts []string) {
	v := reflect.ValueOf(sizes)
	switch {
	case depth > 0 && (v.Kind() == reflect.Slice || v.Kind() == reflect.Array):
		for i := range v.Len() {
			texts = append(texts, b.entries(v.Index(i).Interface(), depth-1)...)
		}
		return texts
	case sizes == "...":
		return []string{"..."}
	}
	return []string{b.expr(sizes)}
}

func (b *Builder) list(sizes any) string { return strings.Join(b.entries(sizes, 2), ", ") }
