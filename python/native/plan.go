package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

func init() {
	handleBrief("bind", bind)
	handlers["run"] = handler{answer: runRequested, writes: true}
}

// An array describes an input or an output. Its type is NumPy's name for a scalar, after ">" if it
// is big-endian. Any other text labels an opaque type.
type array struct {
	Type     string `json:"type"`
	ItemSize int    `json:"itemsize"`
	Shape    []int  `json:"shape"`
	Strides  []int  `json:"strides,omitempty"` // in elements
}

func (a array) spec() tensor.Spec {
	spec := tensor.Spec{Type: tensor.Type{Size: a.ItemSize, Label: a.Type}, Shape: a.Shape, Strides: a.Strides}
	name, bigEndian := strings.CutPrefix(a.Type, ">")
	if scalar, ok := ir.ScalarNamed(name); ok && scalar.Names().NumPy == name {
		spec.Type = scalar.Type()
		spec.Type.BigEndian = bigEndian && a.ItemSize > 1
	}
	return spec
}

func typeName(t tensor.Type) string {
	switch {
	case t.Scalar == ir.Opaque:
		return t.Label
	case t.BigEndian:
		return ">" + t.Scalar.Names().NumPy
	}
	return t.Scalar.Names().NumPy
}

// A boundPlan is a plan, and where its buffers lie around the addresses that Python gives.
type boundPlan struct {
	plan   *tlc.Plan
	inputs int
	// extents has the inputs, then the outputs.
	extents []extent
}

// An extent is a buffer of length bytes, in which the element at index 0 has before bytes before it.
type extent struct{ before, length int }

// plans holds each *boundPlan by the number that Python gave it.
var plans sync.Map

type bindRequest struct {
	Number  int64
	Source  source
	Inputs  []array
	Threads int
	// Release lists plans that Python has dropped.
	Release []int64
}

type bindReply struct {
	Outputs []array `json:"outputs"`
	// Notes lists the claims that each run must evaluate.
	Notes []string `json:"notes"`
}

func bind(ctx context.Context, r bindRequest) (any, error) {
	for _, number := range r.Release {
		plans.Delete(number)
	}
	program, err := r.Source.program()
	if err != nil {
		return nil, err
	}
	specs := make([]tensor.Spec, len(r.Inputs))
	for i, input := range r.Inputs {
		specs[i] = input.spec()
	}
	plan, err := program.BindContext(ctx, specs...)
	if err != nil {
		return nil, err
	}

	bound := &boundPlan{plan: plan.WithThreads(r.Threads), inputs: len(specs)}
	outputs := plan.Outputs()
	for _, spec := range append(specs, outputs...) {
		length, err := spec.ByteSize()
		if err != nil {
			return nil, err
		}
		bound.extents = append(bound.extents, extent{before: spec.Origin() * spec.Type.Size, length: length})
	}
	plans.Store(r.Number, bound)

	result := bindReply{Outputs: make([]array, len(outputs)), Notes: plan.Notes()}
	for i, spec := range outputs {
		result.Outputs[i] = array{Type: typeName(spec.Type), ItemSize: spec.Type.Size, Shape: spec.Shape}
	}
	return result, nil
}

// fewArrays is how many inputs and outputs a run can list without allocating.
const fewArrays = 8

// run runs a plan on the arrays whose first elements are at the addresses in memory.
func run(ctx context.Context, number int64, memory []unsafe.Pointer) error {
	found, _ := plans.Load(number)
	bound, ok := found.(*boundPlan)
	if !ok || len(memory) != len(bound.extents) {
		return fmt.Errorf("there is no plan %d for %d arrays", number, len(memory))
	}
	buffers := make([][]byte, 0, fewArrays)
	for i, e := range bound.extents {
		buffer := []byte{}
		if e.length > 0 {
			buffer = unsafe.Slice((*byte)(unsafe.Add(memory[i], -e.before)), e.length)
		}
		buffers = append(buffers, buffer)
	}
	return bound.plan.RunBytes(ctx, buffers[bound.inputs:], buffers[:bound.inputs])
}

func runRequested(ctx context.Context, text []byte, memory []unsafe.Pointer) (any, error) {
	var request struct{ Number int64 }
	if err := json.Unmarshal(text, &request); err != nil {
		return nil, err
	}
	return nil, run(ctx, request.Number, memory)
}

// runQuietly reports whether a run worked, and survives its panic.
func runQuietly(number int64, memory []unsafe.Pointer) (worked bool) {
	defer func() { _ = recover() }()
	return run(context.Background(), number, memory) == nil
}
