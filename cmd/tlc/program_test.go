package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/tensor"
)

func TestShapesAsPeopleWriteThem(t *testing.T) {
	for text, shape := range map[string][]int{
		"2,3": {2, 3}, "2x3": {2, 3}, "2×3": {2, 3}, "(2, 3)": {2, 3}, "[2,3]": {2, 3}, " 2 3 ": {2, 3},
		"(5,)": {5}, "5": {5}, "0x10": {0, 10}, "[]": {}, "()": {},
	} {
		spec, err := parseSpec(text)
		require.NoError(t, err, text)
		assert.Equal(t, &tensor.Spec{Shape: shape}, spec, text)
	}
	spec, err := parseSpec("bf16[2, 0]")
	require.NoError(t, err)
	assert.Equal(t, &tensor.Spec{Type: tensor.BF16, Shape: []int{2, 0}}, spec)

	for text, message := range map[string]string{
		"": "write sizes", "2,,3": "write sizes", "2,-1": "write sizes", "n,3": "write sizes", "[2,3)": "write sizes",
		"float32[2]": "float32 is not an element type", "99999999999999999999": "too large",
	} {
		_, err := parseSpec(text)
		assert.ErrorContains(t, err, message, text)
	}
}

func TestShapesGoByNameAndThenByOrder(t *testing.T) {
	program, err := tlc.Parse("p.tl", "input a input b input c output y = a")
	require.NoError(t, err)
	specs, err := shapeFlags{[]string{"2", "a=1"}}.specs(program)
	require.NoError(t, err)
	assert.Equal(t, []*tensor.Spec{{Shape: []int{1}}, {Shape: []int{2}}, nil}, specs)

	for message, shapes := range map[string][]string{
		"no input d":          {"d=1"},
		"has a shape already": {"a=1", "a=2"},
		"more shapes than":    {"1", "2", "3", "4"},
	} {
		_, err := shapeFlags{shapes}.specs(program)
		assert.ErrorContains(t, err, message)
	}
}

func TestThreadsCountAgainstTheMemoryLimit(t *testing.T) {
	for _, c := range []struct{ limit, wanted, threads, data int }{
		{512, 2, 2, 480}, {512, 64, 21, 366}, {64, 16, 2, 32}, {8, 16, 1, 2},
	} {
		threads, data := byteCount(c.limit << 20).share(c.wanted)
		assert.Equal(t, c.threads, threads)
		assert.EqualValues(t, c.data<<20, data)
	}
}
