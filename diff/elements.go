package diff

import (
	"bytes"
	"cmp"
	"context"
	"math"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// canCompare reports whether two items can be compared element by element.
func canCompare(a, b *item) bool {
	numbers := a.spec.Type.Scalar != ir.Opaque && b.spec.Type.Scalar != ir.Opaque
	return sameShape(a, b) && (numbers || sameType(a, b))
}

// compareElements goes through two items that canCompare. It compares bits if they have one type, and else values.
func compareElements(ctx context.Context, a, b data) (*Elements, error) {
	widthA, widthB := a.spec.Type.Size, b.spec.Type.Size
	length := a.spec.Len()
	if a.size() == 0 {
		return &Elements{}, nil
	}
	t := newTally(a.item, b.item)
	most := blockLength(length, max(widthA, widthB))
	bufferA := make([]byte, most*widthA)
	bufferB := make([]byte, most*widthB)
	err := eachBlock(ctx, length, max(widthA, widthB), func(start, count int) error {
		blockA, blockB := bufferA[:count*widthA], bufferB[:count*widthB]
		if err := cmp.Or(a.read(blockA, start), b.read(blockB, start)); err != nil {
			return err
		}
		if !t.byBits || !bytes.Equal(blockA, blockB) {
			t.addBlock(start, count, blockA, blockB)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t.result(a.spec.Shape)
}

// A tally follows the elements that differ.
type tally struct {
	a, b   ir.Scalar
	byBits bool

	count              int
	first, largestAt   int
	largest            float64
	largestA, largestB []byte

	valuesA, valuesB []float64 // of one block
}

func newTally(a, b *item) *tally {
	x, y := a.spec.Type.Scalar, b.spec.Type.Scalar
	// Raw bytes that stand for a type are read as that.
	return &tally{a: cmp.Or(x, y), b: cmp.Or(y, x), byBits: sameType(a, b)}
}

// addBlock takes count elements of each side, from a flat index on.
func (t *tally) addBlock(start, count int, a, b []byte) {
	widthA, widthB := len(a)/count, len(b)/count
	quick := fitsFloat64(t.a) && fitsFloat64(t.b)
	if quick {
		t.valuesA = appendValues(t.valuesA[:0], t.a, a)
		t.valuesB = appendValues(t.valuesB[:0], t.b, b)
	}
	for k := range count {
		// Nearly all elements are equal, or differ by less than one before. A zero has two sets of bits.
		if quick {
			x, y := t.valuesA[k], t.valuesB[k]
			if x == y && x != 0 {
				continue
			}
			if x != y && math.Abs(x-y) <= t.largest {
				t.count++
				continue
			}
		}
		t.add(start+k, a[k*widthA:][:widthA], b[k*widthB:][:widthB])
	}
}

func (t *tally) add(index int, a, b []byte) {
	if t.byBits && string(a) == string(b) {
		return
	}
	distance := t.distance(a, b)
	if !t.byBits && distance == 0 {
		return
	}
	if t.count == 0 {
		t.first = index
	}
	if t.count == 0 || distance > t.largest {
		t.largest = distance
		t.largestAt = index
		t.largestA = append(t.largestA[:0], a...)
		t.largestB = append(t.largestB[:0], b...)
	}
	t.count++
}

// distance is 0 between two NaNs, and infinite between a NaN and a number.
func (t *tally) distance(a, b []byte) float64 {
	switch {
	case t.a == ir.Opaque:
		return 0
	case isWhole(t.a) && isWhole(t.b):
		return wholeOf(t.a, a).distance(wholeOf(t.b, b))
	}
	x, y := numberOf(t.a, a), numberOf(t.b, b)
	return math.Hypot(gap(real(x), real(y)), gap(imag(x), imag(y)))
}

func gap(x, y float64) float64 {
	switch {
	case x == y || math.IsNaN(x) && math.IsNaN(y):
		return 0
	case math.IsNaN(x) || math.IsNaN(y):
		return math.Inf(1)
	}
	return math.Abs(x - y)
}

func (t *tally) result(shape []int) (*Elements, error) {
	if t.count == 0 {
		return &Elements{}, nil
	}
	first, err := tensor.Unlinearize(shape, t.first)
	elements := &Elements{Count: t.count, First: first}
	if err != nil || t.a == ir.Opaque {
		return elements, err
	}
	at, err := tensor.Unlinearize(shape, t.largestAt)
	elements.Largest = &Gap{Size: t.largest, Index: at, A: textOf(t.a, t.largestA), B: textOf(t.b, t.largestB)}
	return elements, err
}
