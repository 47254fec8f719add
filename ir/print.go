package ir

import (
	"math"
	"strconv"
	"strings"
)

// ShapeString returns a shape as a program writes it: [n, 3]. A nil entry is "...".
func ShapeString(shape []*Expr) string {
	texts := make([]string, len(shape))
	for i, size := range shape {
		texts[i] = "..."
		if size != nil {
			texts[i] = size.String()
		}
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// Subterms with more nodes than these are written once, and named, if they are shared.
const (
	repeatInShare  = 8
	repeatInString = 200
)

// String returns e in the language's syntax. Very large shared subterms are named, and defined
// after the word "with".
func (e *Expr) String() string {
	if e.Op == Const {
		return strconv.FormatInt(e.Int, 10)
	}
	lets, texts := Printer{}.share(repeatInString, e)
	separator := " with "
	for _, let := range lets {
		texts = append(texts, separator, let.Name, " = ", let.Text)
		separator = "; "
	}
	return strings.Join(texts, "")
}

// A Printer writes expressions in the language's syntax.
type Printer struct {
	IndexNames []string // for Index 0, 1, …; the rest are called i0, i1, …
}

// A Binding names a subterm. Its Text may use the bindings before it.
type Binding struct {
	Name, Text string
}

// Share returns a text for each root. Large shared subterms are named t1, t2, …, so that the text
// grows only with the number of distinct nodes.
func (p Printer) Share(roots ...*Expr) (lets []Binding, texts []string) {
	return p.share(repeatInShare, roots...)
}

func (p Printer) share(repeatLimit int, roots ...*Expr) (lets []Binding, texts []string) {
	w := &exprWriter{Printer: p, facts: map[*Expr]*printFacts{}, taken: map[string]bool{}}
	order := w.survey(roots)

	// Name each node that would be written more than once and is large, arguments first.
	for _, e := range order {
		facts := w.facts[e]
		facts.weight = 1
		for _, arg := range e.Args {
			facts.weight += w.facts[arg].weight
		}
		if facts.uses > 1 && facts.weight > repeatLimit {
			let := Binding{Name: w.freshName(), Text: w.text(e)}
			lets = append(lets, let)
			facts.name = let.Name
			facts.weight = 1
		}
	}

	for _, root := range roots {
		texts = append(texts, w.text(root))
	}
	return lets, texts
}

// survey counts the uses of each node, and notes the names in use. It returns the nodes, arguments first.
func (w *exprWriter) survey(roots []*Expr) (order []*Expr) {
	for _, name := range w.IndexNames {
		w.taken[name] = true
	}
	Walk(func(e *Expr) {
		order = append(order, e)
		w.facts[e] = &printFacts{element: w.elementType(e)}
		for _, arg := range e.Args {
			w.facts[arg].uses++
		}
		w.taken[e.Name] = true
		if e.Op == Read {
			w.taken[e.Buffer.Name] = true
		}
	}, roots...)
	for _, root := range roots {
		w.facts[root].uses++
	}
	return order
}

func (w *exprWriter) freshName() string {
	for {
		w.serial++
		if name := "t" + strconv.Itoa(w.serial); !w.taken[name] {
			return name
		}
	}
}

type printFacts struct {
	uses    int
	weight  int // nodes written for each use
	name    string
	element Scalar // Opaque for an index
}

type exprWriter struct {
	Printer
	facts  map[*Expr]*printFacts
	taken  map[string]bool // names that a binding cannot have
	serial int             // of the last binding
	strings.Builder
}

func (w *exprWriter) elementType(e *Expr) Scalar {
	switch e.Op {
	case Read:
		return e.Buffer.Type.Scalar
	case Apply:
		return e.To
	case Where:
		return max(w.facts[e.Args[1]].element, w.facts[e.Args[2]].element)
	}
	return Opaque
}

func (w *exprWriter) text(e *Expr) string {
	w.Reset()
	w.write(e, 0, Opaque)
	return w.String()
}

// write writes e, in brackets if it binds more loosely than level. A constant is an element of the
// type element.
func (w *exprWriter) write(e *Expr, level int, element Scalar) {
	if name := w.facts[e].name; name != "" {
		w.WriteString(name)
		return
	}
	switch e.Op {
	case Const:
		w.WriteString(ElementString(element, e.Int))
	case Name:
		w.WriteString(e.Name)
	case Number:
		if level > 0 && strings.ContainsAny(e.Name, " *") {
			w.WriteString("(" + e.Name + ")")
		} else {
			w.WriteString(e.Name)
		}
	case Index:
		if e.Int < int64(len(w.IndexNames)) {
			w.WriteString(w.IndexNames[e.Int])
		} else {
			w.WriteString("i" + strconv.FormatInt(e.Int, 10))
		}
	case Read:
		w.list(e.Buffer.Name+"[", e.Args, "]", Opaque)
	case Subscript:
		w.list(e.Name+"[", e.Args, "]", Opaque)
	case Use:
		w.list(e.Name+"(", e.Args, ")", Opaque)
	case Operand:
		w.WriteString("arg" + strconv.FormatInt(e.Int, 10))
		if len(e.Args) > 0 {
			w.list("[", e.Args, "]", Opaque)
		}
	case Apply:
		switch e.Func {
		case Cast:
			w.list(e.To.String()+"(", e.Args, ")", e.From)
		case Reinterpret:
			w.list("bits_as_"+e.To.String()+"(", e.Args, ")", e.From)
		default:
			w.operation(e.Func, e.Args, level, e.From)
		}
	case Where:
		w.operation(Where, e.Args, level, max(element, w.facts[e].element))
	default:
		w.operation(e.Op, e.Args, level, Opaque)
	}
}

func (w *exprWriter) list(open string, args []*Expr, end string, element Scalar) {
	w.WriteString(open)
	for i, arg := range args {
		if i > 0 {
			w.WriteString(", ")
		}
		w.write(arg, 0, element)
	}
	w.WriteString(end)
}

func (w *exprWriter) operation(op Op, args []*Expr, level int, element Scalar) {
	own := op.Precedence()
	if 0 < own && own < level {
		w.WriteString("(")
		defer w.WriteString(")")
	}
	a := args[0]
	b := args[len(args)-1]
	switch {
	case op == Where:
		w.WriteString("where(")
		w.write(a, 0, Opaque)
		w.list(", ", args[1:], ")", element)
	case own == 0:
		w.list(op.String()+"(", args, ")", element)
	case op == Not:
		w.WriteString("not ")
		w.write(a, own, element)
	case op == Neg:
		w.WriteString("-")
		w.write(a, own, element)
	case op == Add && element == Opaque && b.Op == Const && b.Int < 0:
		w.write(a, own, element)
		w.WriteString(" - " + strconv.FormatUint(-uint64(b.Int), 10))
	default:
		left := own
		if op.IsComparison() {
			left++ // Comparisons do not chain.
		}
		w.write(a, left, element)
		if op == Mul && !divides(a) {
			w.WriteString("*")
		} else {
			w.WriteString(" " + op.String() + " ")
		}
		w.write(b, own+1, element)
	}
}

// divides reports whether e is a quotient or a remainder, after which a tight "*" would mislead.
func divides(e *Expr) bool {
	op := e.Op
	if op == Apply {
		op = e.Func
	}
	return op == Div || op == Mod || op == Ratio
}

// ElementString returns the value of an element, as [Expr] describes elements.
func ElementString(s Scalar, element int64) string {
	switch {
	case s == U64:
		return strconv.FormatUint(uint64(element), 10)
	case s == C64 && element>>32 == 0:
		return ElementString(F32, element)
	case s == C64:
		return "complex(" + ElementString(F32, element) + ", " + ElementString(F32, element>>32) + ")"
	case s.Kind() == KindFloat:
		return floatString(s, FloatValue(s, element))
	case s.IsNarrow():
		_, element = widen(s, element)
	}
	return strconv.FormatInt(element, 10)
}

// floatString returns the fewest digits that give x back in the type s.
func floatString(s Scalar, x float64) string {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(x, 'g', -1, 64), "+"))
	}
	if x == 0 && math.Signbit(x) {
		return "-0.0" // -0 is an integer, and has no sign.
	}
	for digits := 0; ; digits++ {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits, 64), 64)
		// A narrow type is too coarse for that to be read as its value: 450 would stand for 448.
		if rounded == x || !s.IsNarrow() && FloatBits(s, rounded) == FloatBits(s, x) {
			return strconv.FormatFloat(rounded, 'g', -1, 64)
		}
	}
}
