package certify

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/certificate"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

var errStructure = errors.New("the two sides may compute differently, and no sample values tell them apart; elementwise expressions are compared by structure")

// equalityGoals returns the goals that two tensors have one shape, and the same elements.
func (s *statement) equalityGoals(e equality) (shapes, elements check.Goal) {
	left, right := e.Left, e.Right
	if len(left.Shape) != len(right.Shape) {
		never := s.everywhere(nil, ir.Int(0))
		return never, never
	}
	same := make([]*ir.Expr, len(left.Shape))
	for k, size := range left.Shape {
		same[k] = equal(size, right.Shape[k])
	}
	index := ir.Indices(len(left.Shape))
	return s.everywhere(nil, ir.All(same...)), s.everywhere(left.Shape, equal(chain.At(left, index).Value, chain.At(right, index).Value))
}

func (s *session) decideEquality(number int) {
	e := s.equalities[number]
	claim := Claim{What: e.what, Source: e.source, Pos: e.Pos}
	claim.settle = func(run *evaluation) (*Counterexample, error) {
		return run.everyIndex(e.Left.Shape, func(index []int64) *Counterexample {
			found, _ := e.differ(index, run.element)
			return found
		})
	}
	hunt := s.newHunt(func(at *statement) probe { return at.equalities[number].probe() })
	shapes, elements := s.equalityGoals(e)
	var evidence certificate.Equality
	var err error
	if evidence.Shapes, err = hunt.prove(e.what+" in shape", shapes); err == nil {
		evidence.Elements, err = hunt.prove(e.what, elements)
	}
	if errors.Is(err, simplify.ErrStuck) && elements.Claim.Contains(func(e *ir.Expr) bool { return e.Op == ir.Apply || e.Op == ir.Number }) {
		err = errStructure
	}
	s.evidence.Equalities = append(s.evidence.Equalities, evidence)
	s.conclude(claim, hunt.found, err)
}

func (e equality) probe() probe {
	if left, right := ir.ShapeString(e.Left.Shape), ir.ShapeString(e.Right.Shape); left != right {
		return probe{fault: &Counterexample{Kind: "shape", Detail: fmt.Sprintf("the left side has shape %s, and the right side %s", left, right)}}
	}
	computes := computes(e.Left) || computes(e.Right)
	return probe{shape: e.Left.Shape, test: func(index []int64) *Counterexample {
		for seed := range sampleSeeds {
			found, sameReads := e.differ(index, sampleData(seed))
			if found != nil || sameReads && !computes {
				return found
			}
		}
		return nil
	}}
}

func computes(n *ir.Node) bool {
	_, isZip := n.Step.(ir.Zip)
	return isZip || slices.ContainsFunc(n.Args, computes)
}

// differ evaluates both sides at an index. sameReads says that they read the same elements, and no
// index from an input, so that other data would change nothing.
func (e equality) differ(index []int64, data func(*ir.Buffer, int64) []byte) (found *Counterexample, sameReads bool) {
	left, leftErr := reference.Trace(e.Left, index, data)
	right, rightErr := reference.Trace(e.Right, index, data)
	if leftErr != nil || rightErr != nil {
		return nil, false
	}
	sameReads = slices.EqualFunc(left.Reads, right.Reads, func(a, b reference.Access) bool {
		return a.Input == b.Input && a.Flat == b.Flat && (!a.Table || a.Input < 0)
	})
	scalar := e.Left.Type.Scalar
	if e.Right.Type.Scalar != scalar || alike(scalar, left.Bytes, right.Bytes) {
		return nil, sameReads
	}
	showValues := computes(e.Left) || computes(e.Right)
	detail := fmt.Sprintf("at index %s the left side %s, and the right side %s", indexString(index), describe(left, scalar, showValues), describe(right, scalar, showValues))
	return &Counterexample{Kind: "element", Index: index, Detail: detail}, sameReads
}

// alike compares bits, but takes all NaNs for one.
func alike(scalar ir.Scalar, a, b []byte) bool {
	if scalar.IsComplex() {
		part, half := map[ir.Scalar]ir.Scalar{ir.C64: ir.F32, ir.C128: ir.F64}[scalar], len(a)/2
		return alike(part, a[:half], b[:half]) && alike(part, a[half:], b[half:])
	}
	return bytes.Equal(a, b) || scalar.IsFloat() && math.IsNaN(number(scalar, a)) && math.IsNaN(number(scalar, b))
}

func bitsOf(scalar ir.Scalar, element []byte) int64 {
	var wide [8]byte
	copy(wide[:], element)
	bits := int64(binary.LittleEndian.Uint64(wide[:]))
	if unused := 64 - 8*scalar.Size(); scalar.IsSigned() {
		return bits << unused >> unused
	}
	return bits
}

func number(scalar ir.Scalar, element []byte) float64 {
	return math.Float64frombits(uint64(ir.ApplyScalar(ir.Cast, scalar, ir.F64, bitsOf(scalar, element))))
}

// describe says which source elements one side reads.
func describe(side reference.Traced, scalar ir.Scalar, showValue bool) string {
	const most = 4
	var reads []string
	for _, read := range side.Reads[:min(len(side.Reads), most)] {
		reads = append(reads, read.Name+indexString(read.Index))
	}
	if len(side.Reads) > most {
		reads = append(reads, "…")
	}
	value := fmt.Sprintf("the bytes %x", side.Bytes)
	if scalar.IsInteger() && scalar != ir.U64 {
		value = fmt.Sprint(bitsOf(scalar, side.Bytes))
	} else if scalar != ir.Opaque && !scalar.IsComplex() {
		value = fmt.Sprint(number(scalar, side.Bytes))
	}
	switch {
	case len(reads) == 0:
		return "is " + value
	case showValue:
		return fmt.Sprintf("reads %s and gives %s for sample values", strings.Join(reads, ", "), value)
	}
	return "reads " + strings.Join(reads, ", ")
}
