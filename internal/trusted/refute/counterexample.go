package refute

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/tlc/tlc/ir"
)

// A Counterexample is a place where a claim fails. The reference evaluator has confirmed it.
type Counterexample struct {
	// Kind is "element", "shape", "range", "bijection", "domain" or "overflow".
	Kind  string           `json:"kind"`
	Line  int              `json:"line"`
	Sizes map[string]int64 `json:"-"`
	// WideSizes has the sizes that are not int64s, as those of a claim about integers may be. JSON has
	// them with the others, as "sizes".
	WideSizes map[string]*big.Int `json:"-"`
	// Index is a coordinate of the compared tensors or of the faulty step's output, or the values of an
	// all's names. It is nil for a shape and a domain. For a bijection that misses an element, it is
	// that element's coordinate in the source.
	Index []int64 `json:"-"`
	// Wide takes the place of Index if one of its values is not an int64. JSON has either as "index".
	Wide []*big.Int `json:"-"`
	// Data has the elements of each input that an index comes from. Any past the end of a list are 0.
	Data map[string][]int64 `json:"data,omitempty"`
	// Values has each use of a def, and then both sides of the comparison that fails.
	Values []Value `json:"values,omitempty"`
	Detail string  `json:"detail"`
	// Assume, if it is not empty, is a condition under which the claim is proved.
	Assume string `json:"assume,omitempty"`
}

// A Value is what a part of an INDEX comes to.
type Value struct {
	Of string   `json:"of"`
	Is *big.Int `json:"is"`
}

// setIndex sets Index or Wide.
func (c *Counterexample) setIndex(values []*big.Int) {
	if slices.ContainsFunc(values, func(n *big.Int) bool { return !n.IsInt64() }) {
		c.Wide = values
		return
	}
	c.Index = make([]int64, len(values))
	for k, n := range values {
		c.Index[k] = n.Int64()
	}
}

// setSizes sets Sizes and WideSizes.
func (c *Counterexample) setSizes(sizes map[string]*big.Int) {
	c.Sizes = map[string]int64{}
	for name, size := range sizes {
		if size.IsInt64() {
			c.Sizes[name] = size.Int64()
			continue
		}
		if c.WideSizes == nil {
			c.WideSizes = map[string]*big.Int{}
		}
		c.WideSizes[name] = size
	}
}

func (c *Counterexample) allSizes() map[string]*big.Int {
	sizes := Widened(c.Sizes)
	maps.Copy(sizes, c.WideSizes)
	return sizes
}

// Widened returns sizes as integers of any width.
func Widened(sizes map[string]int64) map[string]*big.Int {
	wide := make(map[string]*big.Int, len(sizes))
	for name, size := range sizes {
		wide[name] = big.NewInt(size)
	}
	return wide
}

// point returns Index or Wide, whichever is set.
func (c *Counterexample) point() []*big.Int {
	if c.Index == nil {
		return c.Wide
	}
	values := make([]*big.Int, len(c.Index))
	for k, n := range c.Index {
		values[k] = big.NewInt(n)
	}
	return values
}

// fields is a Counterexample without its methods.
type fields Counterexample

type stored struct {
	*fields
	Sizes map[string]*big.Int `json:"sizes"`
	Index []*big.Int          `json:"index,omitzero"`
}

// MarshalJSON writes the sizes and the index alike, whatever their width.
func (c Counterexample) MarshalJSON() ([]byte, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // The caller's encoder decides that.
	err := encoder.Encode(stored{(*fields)(&c), c.allSizes(), c.point()})
	return []byte(text.String()), err
}

// UnmarshalJSON reads what MarshalJSON writes.
func (c *Counterexample) UnmarshalJSON(text []byte) error {
	read := stored{fields: (*fields)(c)}
	if err := json.Unmarshal(text, &read); err != nil {
		return err
	}
	if slices.Contains(slices.AppendSeq(slices.Clip(read.Index), maps.Values(read.Sizes)), nil) {
		return errors.New("a counterexample's sizes and index must be integers")
	}
	c.setSizes(read.Sizes)
	if read.Index != nil {
		c.setIndex(read.Index)
	}
	return nil
}

// The most elements of an input, and the most values, that String shows.
const (
	maxShownElements = 16
	maxShownValues   = 24
)

func (c *Counterexample) String() string {
	// The sizes and the data come first.
	var given []string
	if sizes := c.allSizes(); len(sizes) > 0 {
		given = append(given, SizesString(sizes))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Data)) {
		elements := c.Data[name]
		list := indexString(elements[:min(len(elements), maxShownElements)])
		if len(elements) > maxShownElements {
			list = strings.TrimSuffix(list, "]") + ", …]"
		}
		given = append(given, name+" = "+list)
	}
	text := c.Detail
	if len(given) > 0 {
		text = "with " + strings.Join(given, ", ") + ": " + text
	}

	// Then come the last values, and the advice.
	var values []string
	for _, value := range c.Values[max(len(c.Values)-maxShownValues, 0):] {
		values = append(values, fmt.Sprintf("%s is %v", value.Of, value.Is))
	}
	if len(values) > 0 {
		text += "; " + strings.Join(values, ", ")
	}
	if c.Assume != "" {
		text += "; to exclude such sizes, add: assume " + c.Assume
	}
	return text
}

// SizesString writes sizes as "h = 2, w = 3".
func SizesString[Integer int64 | *big.Int](sizes map[string]Integer) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		words = append(words, fmt.Sprintf("%s = %v", name, sizes[name]))
	}
	return strings.Join(words, ", ")
}

func indexString(index []int64) string { return ir.ShapeString(ir.Ints(index)) }
