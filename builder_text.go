package tlc

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/tensor"
)

// The methods here turn a caller's argument into text that is one piece of a program.

func (b *Builder) tensor(x Chain) string {
	if x.builder != b {
		b.fail("a chain is from another builder, or from none")
	}
	return x.text
}

func (b *Builder) name(name string) string {
	if !lex.IsName(name) {
		b.fail("%q cannot be a name: it must be letters, digits and _, and no reserved word", name)
	}
	return name
}

func (b *Builder) names(names []string) string {
	for _, name := range names {
		b.name(name)
	}
	return strings.Join(names, ", ")
}

// optional returns no text for nil.
func (b *Builder) optional(value any) string {
	if value == nil {
		return ""
	}
	return b.expr(value)
}

func (b *Builder) scalar(t tensor.Type) string {
	if t.Scalar == ir.Opaque || t.Scalar >= ir.ScalarCount {
		b.fail("a program cannot name the type %q", t.Label)
		return ""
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
		return ir.ElementString(ir.F64, ir.FloatBits(ir.F64, v.Float()))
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
