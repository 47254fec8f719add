package filejob

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/tensor"
)

// A Pass is one run of a plan over tensors in files.
type Pass struct {
	Plan   *tlc.Plan // nil for a plain copy of the only input
	Inputs []*catalog.Tensor
	Unread catalog.Skipped // the inputs that the plan takes nothing from
}

// Reads reports whether the pass takes anything from an input.
func (p *Pass) Reads(input int) bool { return !p.Unread.Has(input) }

// read returns the inputs that the pass takes something from.
func (p *Pass) read() []*catalog.Tensor { return p.Unread.Others(p.Inputs) }

// A Product is a tensor that is to be written, and how it is made.
type Product struct {
	Name   string
	Spec   tensor.Spec
	Pass   *Pass
	Output int // which of the plan's outputs it is
}

// Copy returns the product that is t under a name.
func Copy(name string, t *catalog.Tensor) Product {
	return Product{Name: name, Spec: t.Spec, Pass: &Pass{Inputs: []*catalog.Tensor{t}}}
}

// copied returns the tensor that p is a plain copy of, or nil.
func (p Product) copied() *catalog.Tensor {
	if p.Pass.Plan != nil {
		return nil
	}
	return p.Pass.Inputs[0]
}

// size returns the bytes that the product's pass gives for it.
func (p Product) size() int64 {
	if t := p.copied(); t != nil && t.Err != nil {
		return t.Size
	}
	return int64(p.Spec.Len()) * int64(p.Spec.Type.Size)
}

// A binder binds one program to tensors, once for each list of specs. Goroutines may share it.
type binder struct {
	program *tlc.Program
	plans   sync.Map // by the specs, as text
}

// bind returns a plan, and reports whether it is new.
func (b *binder) bind(ctx context.Context, inputs ...*catalog.Tensor) (plan *tlc.Plan, isNew bool, err error) {
	key := fmt.Sprintf("%#v", specsOf(inputs))
	if known, ok := b.plans.Load(key); ok {
		return known.(*tlc.Plan), false, nil
	}
	plan, err = BindInputs(ctx, b.program, inputs...)
	if err != nil {
		return nil, false, err
	}
	_, raced := b.plans.LoadOrStore(key, plan)
	return plan, !raced, nil
}

// BindInputs binds a program to tensors. An error goes on to say which files they are.
func BindInputs(ctx context.Context, program *tlc.Program, inputs ...*catalog.Tensor) (*tlc.Plan, error) {
	plan, err := program.BindContext(ctx, specsOf(inputs)...)
	if err != nil {
		var origins strings.Builder
		for n, name := range program.Inputs() {
			fmt.Fprintf(&origins, "\ninput %s is %v, from %s", name, inputs[n].Spec, inputs[n].Label)
		}
		return nil, fmt.Errorf("%w%s", err, &origins)
	}
	return plan, nil
}

func specsOf(tensors []*catalog.Tensor) []tensor.Spec {
	specs := make([]tensor.Spec, len(tensors))
	for n, t := range tensors {
		specs[n] = t.Spec
	}
	return specs
}

// rowMajor returns p, with a plan if it is a copy of a tensor that is stored in another order.
func (s *Session) rowMajor(ctx context.Context, p Product) (Product, error) {
	t := p.copied()
	if t == nil || t.Err != nil || t.Spec.IsRowMajor() {
		return p, nil
	}
	plan, err := s.planCopy(ctx, t)
	if err != nil {
		return p, err
	}
	return Product{Name: p.Name, Spec: plan.Outputs()[0], Pass: &Pass{Plan: plan, Inputs: p.Pass.Inputs}}, nil
}

// planCopy returns the plan that changes nothing of t but the order in which it is stored.
func (s *Session) planCopy(ctx context.Context, t *catalog.Tensor) (plan *tlc.Plan, err error) {
	if s.copier.program == nil {
		s.copier.program, err = tlc.ParseSteps("slice(...)")
		if err != nil {
			return nil, err
		}
	}
	plan, _, err = s.copier.bind(ctx, t)
	return plan, err
}

// Settle runs a pass for the sake of its claims, and writes none of its outputs.
func (s *Session) Settle(ctx context.Context, pass *Pass) error {
	t := newTask(pass)
	if len(t.outputs) > 0 {
		t.outputs[0] = sequential{io.Discard} // a run must have some output, if the plan has any
	}
	if err := s.runAlone(ctx, t); err != nil {
		return fmt.Errorf("%w\nfor %s", err, describe(pass.Inputs))
	}
	return nil
}

// describe names some tensors, or the first few of many.
func describe(tensors []*catalog.Tensor) string {
	const most = 4
	var labels []string
	for _, t := range tensors[:min(len(tensors), most)] {
		labels = append(labels, t.Label)
	}
	if len(tensors) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(labels, ", "), len(tensors)-most)
	}
	return cmp.Or(strings.Join(labels, ", "), "no input")
}

// FirstUnlike makes products without storing them, and returns the first whose bytes, in row-major
// order, are not those of products[0]; or -1.
func (s *Session) FirstUnlike(ctx context.Context, products ...Product) (int, error) {
	digests := make([]string, len(products))
	for n, p := range products {
		var err error
		digests[n], err = s.digest(ctx, p)
		if err != nil || digests[n] != digests[0] {
			return n, err
		}
	}
	return -1, nil
}

func (s *Session) digest(ctx context.Context, p Product) (string, error) {
	p, err := s.rowMajor(ctx, p)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	t := newTask(p.Pass)
	t.outputs[p.Output] = sequential{hash}
	t.inOrder = true
	s.meter.expect(p.size())
	err = s.runAlone(ctx, t)
	return string(hash.Sum(nil)), err
}

// A sequential writer takes writes that follow one another, so it has no use for their offsets.
type sequential struct{ io.Writer }

func (s sequential) WriteAt(p []byte, _ int64) (int, error) { return s.Write(p) }
