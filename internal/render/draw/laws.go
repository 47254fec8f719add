package draw

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
)

const (
	holdsLabel   = "✓"
	failsLabel   = "✗"
	outsideLabel = " "

	openEnded     = 8       // values shown of a variable that lacks a bound
	farthestBound = 1 << 40 // one beyond this counts as lacking
	maxVariables  = 8       // of a law that is drawn
)

var (
	holdsColour = colour{0xc9, 0xec, 0xcb}
	failsColour = colour{0xff, 0xa9, 0xa0}
)

// A lawView is an "assert all" over a box of its variables' values.
type lawView struct {
	*tracer
	law     ir.Law
	firsts  []int64 // the value of each variable at the start of its axis
	extents []int64
	values  map[*ir.Expr]*ir.Expr // each part of the law, with its tables read
}

// lawPanel shows where a law holds. If it is a comparison, each cell has the value of its left side.
func (t *tracer) lawPanel(law ir.Law) *panel {
	v := &lawView{tracer: t, law: law, values: map[*ir.Expr]*ir.Expr{}}
	var ranges []string
	for _, variable := range law.Variables {
		first, end := v.rangeOf(variable)
		end = max(end, first)
		v.firsts = append(v.firsts, first)
		v.extents = append(v.extents, end-first)
		ranges = append(ranges, fmt.Sprintf("%s: %d..%d", variable.Name, first, end))
	}
	p := &panel{
		name:  fmt.Sprintf("claim of line %d", law.Origin.Pos.Line),
		step:  shortened(law.Origin.Condition.String()),
		shape: shortened("[" + strings.Join(ranges, ", ") + "]"),
	}
	p.fitGrid(v.extents, t.width, v.cellAt)
	return p
}

// rangeOf returns the first value to show of the next variable, and the one after the last. They cover
// its bounds at all the values that are shown of the variables before it.
func (v *lawView) rangeOf(variable ir.Variable) (first, end int64) {
	low, hasLow := v.boundOf(variable.Low)
	high, hasHigh := v.boundOf(variable.High)
	switch {
	case hasLow && hasHigh:
		return low.Low, high.High
	case hasLow:
		return low.Low, low.High + openEnded
	case hasHigh:
		return high.Low - openEnded, high.High
	}
	return -openEnded / 2, openEnded / 2
}

func (v *lawView) boundOf(bound *ir.Expr) (interval.Range, bool) {
	if bound == nil {
		return interval.Range{}, false
	}
	variables := ir.Indices(len(v.firsts))
	for k, first := range v.firsts {
		variables[k] = ir.New(ir.Add, ir.Int(first), variables[k])
	}
	r := interval.Over(v.extents).Of(ir.AtIndex(variables)(v.translated(bound)))
	return r, -farthestBound <= r.Low && r.High <= farthestBound
}

func (v *lawView) translated(e *ir.Expr) *ir.Expr {
	if v.values[e] == nil {
		v.values[e], _, _ = chain.Translate(e, v.law.Tables, len(v.law.Variables))
	}
	return v.values[e]
}

// valueAt returns nil where e is invalid.
func (v *lawView) valueAt(e *ir.Expr, variables []int64) *big.Int {
	value, err := v.translated(e).Eval(ir.Env{Index: variables, Input: v.example})
	if err != nil {
		return nil
	}
	return value
}

func (v *lawView) cellAt(index []int64) cell {
	variables := make([]int64, len(index))
	for k := range index {
		variables[k] = v.firsts[k] + index[k]
	}
	if !v.isWithinBounds(variables) {
		return cell{label: outsideLabel}
	}
	holds := v.valueAt(v.law.Holds, variables)
	if holds == nil {
		return cell{faultLabel, []colour{failsColour}}
	}

	left := ""
	if v.law.Holds.Op.IsComparison() {
		left = v.valueAt(v.law.Holds.Args[0], variables).String()
	}
	switch {
	case holds.Sign() == 0:
		return cell{failsLabel + left, []colour{failsColour}}
	case left == "":
		return cell{holdsLabel, []colour{holdsColour}}
	}
	return cell{left, []colour{holdsColour}}
}

func (v *lawView) isWithinBounds(variables []int64) bool {
	for k, variable := range v.law.Variables {
		// isAbove reports whether a bound is valid, and above the variable.
		isAbove := func(bound *ir.Expr) bool {
			value := v.valueAt(bound, variables)
			return value != nil && value.Cmp(big.NewInt(variables[k])) > 0
		}
		if variable.Low != nil && isAbove(variable.Low) || variable.High != nil && !isAbove(variable.High) {
			return false
		}
	}
	return true
}
