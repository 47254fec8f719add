package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
		"": "write sizes", "2,,3": "write sizes", "2,-1": "write sizes", "n,,3": "write sizes", "[2,3)": "write sizes",
		"flaot32[2]": "element type", "99999999999999999999": "too large",
	} {
		_, err := parseShape(text)
		assert.ErrorContains(t, err, message, text)
	}

	open, err := parseShape("x=f32[h, 2*w]")
	require.NoError(t, err)
	assert.Equal(t, shape{flag: "x=f32[h, 2*w]", input: "x", text: "f32[h, 2*w]", sizes: []string{"h", "w"}}, open)
}

func TestShapesGoByNameAndThenByOrder(t *testing.T) {
	inputs := []string{"a", "b", "c"}
	matched, err := matchShapes([]shape{{text: "2"}, {input: "a", text: "1"}}, inputs)
	require.NoError(t, err)
	assert.Equal(t, []*shape{{input: "a", text: "1"}, {text: "2"}, nil}, matched)

	for message, shapes := range map[string][]shape{
		"no input d":          {{input: "d"}},
		"has a shape already": {{input: "a"}, {input: "a"}},
		"more shapes than":    make([]shape, 4),
	} {
		_, err := matchShapes(shapes, inputs)
		assert.ErrorContains(t, err, message)
	}
}
