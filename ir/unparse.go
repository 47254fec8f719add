package ir

import (
	"fmt"
	"strings"
)

// String returns the program as text that parses back to it.
func (p *Program) String() string {
	var text strings.Builder
	for i := range p.Statements {
		text.WriteString(p.Statements[i].String() + "\n")
	}
	return text.String()
}

var keywordNames = [...]string{"param", "const", "input", "let", "output", "assert", "size", "assume", "def", "assert all"}

func (k Keyword) String() string { return keywordNames[k] }

// Chains longer than this many bytes are written one step to a line.
const chainWidth = 80

func (s *Statement) String() string {
	head := s.Keyword.String() + " " + s.Name
	scalar := ""
	if s.Scalar != Opaque {
		scalar = s.Scalar.String()
	}
	switch s.Keyword {
	case ParamStatement:
		if s.Default == nil {
			return head
		}
		return head + " = " + s.Default.String()
	case ConstStatement:
		if s.Scalar == I64 {
			scalar = ""
		}
		return head + " = " + scalar + literalString(s.Shape, s.Values)
	case InputStatement:
		if len(s.Shape) != 1 || s.Shape[0] != nil {
			return head + ": " + scalar + ShapeString(s.Shape)
		}
		return strings.TrimSuffix(head+": "+scalar, ": ")
	case AssertStatement:
		return head + s.Tensor.wrapped() + " == " + s.Other.wrapped()
	case SizeStatement:
		return head + strings.Join(s.Sizes, ", ")
	case AssumeStatement:
		return head + s.Condition.String()
	case DefStatement:
		return head + "(" + strings.Join(s.Params, ", ") + ") = " + s.Body.String()
	case AssertAllStatement:
		claim := join(s.Variables, ", ") + " -> " + s.Condition.String()
		return s.Keyword.String() + "(" + strings.TrimSpace(claim) + ")"
	}
	return head + " = " + s.Tensor.wrapped()
}

func (v Variable) String() string {
	switch {
	case v.Low == nil && v.High == nil:
		return v.Name + ": int"
	case v.Low != nil && v.Low.Is(0) && v.High != nil && v.High.String() != "int":
		return v.Name + ": " + v.High.String()
	}
	return v.Name + ": " + optional(v.Low) + ".." + optional(v.High)
}

// optional returns the text of a part that may be left out.
func optional(e *Expr) string {
	if e == nil {
		return ""
	}
	return e.String()
}

func literalString(shape, values []*Expr) string {
	if len(shape) == 0 {
		return values[0].String()
	}
	rows := make([]string, shape[0].Int)
	for i := range rows {
		width := len(values) / len(rows)
		rows[i] = literalString(shape[1:], values[i*width:][:width])
	}
	return "[" + strings.Join(rows, ", ") + "]"
}

func (c Chain) String() string { return join(c, " |> ") }

func (c Chain) wrapped() string {
	if line := c.String(); len(line) <= chainWidth {
		return line
	}
	return join(c, "\n  |> ")
}

func join[T fmt.Stringer](items []T, separator string) string {
	return strings.Join(texts(items), separator)
}

func texts[T fmt.Stringer](items []T) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = item.String()
	}
	return all
}

// String returns the source or step as a program writes it.
func (c *Call) String() string {
	args := append(texts(c.Args), texts(c.Tensors)...)
	label := func(separator string) {
		for k, name := range c.Names {
			args[k] = name + separator + args[k]
		}
	}
	body := ""
	switch c.Verb {
	case CallName:
		return c.Names[0]
	case CallFull:
		args = []string{c.Scalar.String() + ShapeString(c.Args), c.Body[0].String()}
	case CallArange:
		args = []string{c.Scalar.String() + ShapeString(c.Args)}
	case CallBitcast, CallCast:
		args = []string{c.Scalar.String()}
		if c.Saturate {
			args = append(args, "saturate=1")
		}
	case CallSlice:
		args = texts(c.Selectors)
	case CallRearrange, CallRepeat:
		label("=")
		args = append([]string{`"` + c.Pattern.Text + `"`}, args...)
	case CallPad:
		if c.Mode != PadConstant {
			args = append(args, `mode="`+c.Mode.String()+`"`)
		}
		if len(c.Body) > 0 {
			args = append(args, "value="+c.Body[0].String())
		}
	case CallWindow:
		args[2] = "step=" + args[2]
		if c.Args[2].Is(1) {
			args = args[:2]
		}
	case CallMap:
		args = c.Names
		body = " -> " + c.Body[0].String()
	case CallPullFlat:
		args = []string{ShapeString(c.Args)}
		fallthrough
	case CallZip, CallPull, CallReindex:
		label(": ")
		body = " -> " + join(c.Body, ", ")
	}
	return c.Verb.String() + "(" + strings.TrimSpace(strings.Join(args, ", ")+body) + ")"
}

func (s Selector) String() string {
	switch {
	case s.Ellipsis:
		return "..."
	case s.Single:
		return s.Start.String()
	case s.Stride == nil:
		return optional(s.Start) + ":" + optional(s.Stop)
	}
	return optional(s.Start) + ":" + optional(s.Stop) + ":" + s.Stride.String()
}
