package tlc_test

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/recipe"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/gguf"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/npz"
	"github.com/tlc/tlc/tensor/pytorch"
	"github.com/tlc/tlc/tensor/raw"
	"github.com/tlc/tlc/tensor/safetensors"
)

// Every function and method is called with every mix of nil, zero and good arguments.
func TestNothingPanicsOnNilOrZero(t *testing.T) {
	t.Chdir(t.TempDir())
	good := goodValues(t)
	functions := map[string]any{
		"Equiv": tlc.Equiv, "EquivContext": tlc.EquivContext, "Parse": tlc.Parse, "ParseFile": tlc.ParseFile, "ParseSteps": tlc.ParseSteps,

		"New": tensor.New, "From": tensor.From, "FromBytes": tensor.FromBytes, "FromView": tensor.FromView,
		"FromImage": tensor.FromImage, "FromSlice": tensor.FromSlice[int32], "Stack": tensor.Stack,
		"Values": tensor.Values[int32], "Nested": tensor.Nested[[]int32], "At": tensor.At[int32],
		"Set": tensor.Set[int32], "Fill": tensor.Fill[int32], "Map": tensor.Map[int32, int32],
		"ZipWith": tensor.ZipWith[int32, int32, int32], "Pull": tensor.Pull, "PullFlat": tensor.PullFlat,
		"Linearize": tensor.Linearize, "Unlinearize": tensor.Unlinearize,

		"npy.Read": npy.Read, "npy.ReadFile": npy.ReadFile, "npy.Map": npy.Map, "npy.ReadHeader": npy.ReadHeader,
		"npy.Write": npy.Write, "npy.WriteFile": npy.WriteFile, "npy.EncodeHeader": npy.EncodeHeader,

		"npz.ReadFile": npz.ReadFile, "npz.WriteFile": npz.WriteFile, "npz.ReadMembers": npz.ReadMembers,
		"npz.NewLayout": npz.NewLayout, "npz.NewWriter": npz.NewWriter,

		"safetensors.ReadFile": safetensors.ReadFile, "safetensors.Map": safetensors.Map,
		"safetensors.WriteFile": safetensors.WriteFile, "safetensors.ReadHeader": safetensors.ReadHeader,
		"safetensors.ReadIndex": safetensors.ReadIndex, "safetensors.NewEntry": safetensors.NewEntry,
		"safetensors.NewLayout": safetensors.NewLayout,

		"pytorch.ReadFile": pytorch.ReadFile, "gguf.ReadFile": gguf.ReadFile, "raw.ReadFile": raw.ReadFile, "raw.WriteFile": raw.WriteFile,

		"recipe.Parse": recipe.Parse, "recipe.Each": recipe.Each, "recipe.Convert": recipe.Convert, "recipe.Preview": recipe.Preview,
	}
	for _, value := range good {
		receiver := reflect.TypeOf(value)
		if strings.Contains(receiver.String(), "tlc.") || strings.Contains(receiver.String(), "tensor.") || receiver.String() == "*recipe.Recipe" {
			for method := range receiver.Methods() {
				functions[fmt.Sprintf("%v.%s", receiver, method.Name)] = method.Func.Interface()
			}
		}
	}
	for name, function := range functions {
		assert.Empty(t, firstPanic(reflect.ValueOf(function), nil, good), name)
	}
}

// goodValues returns a value of each type that the API takes.
func goodValues(t *testing.T) []any {
	x := counting(t, 3)
	program := parse(t, "input x: i32[n] output y = x |> flip()")
	plan, err := program.Bind(x.Spec())
	require.NoError(t, err)
	report, err := program.Compile()
	require.NoError(t, err)
	fused, err := plan.Map(0)
	require.NoError(t, err)
	rules, err := recipe.Parse("test", `keep "x"`)
	require.NoError(t, err)
	builder := &tlc.Builder{}
	return []any{
		x, x.Spec(), program, plan, report, fused, rules, builder, builder.Input("x", tensor.I32),
		context.Background(), io.Discard, "x.npy",
	}
}

// firstPanic calls a function with each way to complete its arguments, and describes the first panic.
func firstPanic(function reflect.Value, arguments []reflect.Value, good []any) (description string) {
	signature := function.Type()
	if len(arguments) < signature.NumIn() {
		for _, argument := range valuesOfType(signature.In(len(arguments)), good) {
			if description := firstPanic(function, append(arguments, argument), good); description != "" {
				return description
			}
		}
		return ""
	}
	defer func() {
		if cause := recover(); cause != nil {
			description = fmt.Sprintf("%v with %v", cause, arguments)
		}
	}()
	if signature.IsVariadic() {
		function.CallSlice(arguments)
	} else {
		function.Call(arguments)
	}
	return ""
}

// valuesOfType returns the zero value, a pointer to one, the good values, and containers of all those.
func valuesOfType(wanted reflect.Type, good []any) []reflect.Value {
	values := []reflect.Value{reflect.Zero(wanted)}
	for _, value := range good {
		if reflect.TypeOf(value).AssignableTo(wanted) {
			values = append(values, reflect.ValueOf(value))
		}
	}
	switch wanted.Kind() {
	case reflect.Pointer:
		values = append(values, reflect.New(wanted.Elem()))
	case reflect.Slice:
		for _, item := range valuesOfType(wanted.Elem(), good) {
			values = append(values, reflect.Append(reflect.Zero(wanted), item))
		}
	case reflect.Map:
		for _, item := range valuesOfType(wanted.Elem(), good) {
			entries := reflect.MakeMap(wanted)
			entries.SetMapIndex(reflect.ValueOf("x"), item)
			values = append(values, entries)
		}
	}
	return values
}
