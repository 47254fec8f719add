package tlc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/ir"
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
	if b == nil {
		return nil, errors.New("the builder is nil")
	}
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

// Size declares open sizes that belong to no input.
func (b *Builder) Size(names ...string) {
	for _, name := range names {
		b.state("size %s", b.name(name))
	}
}

// Assume states a condition on sizes and params, such as "n % 128 == 0", that every claim may rely on.
func (b *Builder) Assume(condition string) { b.state("assume %s", b.expr(condition)) }

// Def names an index expression: Def("swizzle", []string{"r", "c"}, "c ^ (r & 7)").
func (b *Builder) Def(name string, params []string, index string) {
	b.state("def %s(%s) = %s", b.name(name), b.names(params), b.expr(index))
}

// A Range makes Name stand for each integer with From <= Name < To. A nil bound is no bound.
type Range struct {
	Name     string
	From, To any
}

// AssertAll claims that condition is valid and holds for all the integers in ranges.
func (b *Builder) AssertAll(ranges []Range, condition string) {
	variables := make([]string, len(ranges))
	for k, r := range ranges {
		variables[k] = b.name(r.Name) + ": " + b.optional(r.From) + " .. " + b.optional(r.To)
	}
	b.state("assert all(%s -> %s)", strings.Join(variables, ", "), b.expr(condition))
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

	// Nested lists cannot spell every shape, so any rank but 1 is the reshape of a flat list.
	if len(t.Shape()) == 1 {
		return b.flatConst(name, t)
	}
	return b.Let(name, b.flatConst(b.freshName(), t).Reshape(t.Shape()))
}

func (b *Builder) flatConst(name string, t *tensor.Tensor) Chain {
	scalar := t.Type().Scalar
	var texts []string
	for stored := range slices.Chunk(t.Canonical().Bytes(), scalar.Size()) {
		var word [8]byte
		copy(word[:], stored)
		element := scalar.Wrap(int64(binary.LittleEndian.Uint64(word[:])))
		texts = append(texts, ir.ElementString(scalar, element))
	}
	b.state("const %s = %v[%s]", b.name(name), scalar, strings.Join(texts, ", "))
	return Chain{b, name}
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

// Arange counts from 0, in row-major order.
func (b *Builder) Arange(t tensor.Type, sizes ...any) Chain {
	return b.chain("arange(%s[%s])", b.scalar(t), b.list(sizes))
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
	if b == nil {
		return "_"
	}
	b.lets++
	return "_" + strconv.Itoa(b.lets)
}
