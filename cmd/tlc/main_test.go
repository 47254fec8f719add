package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/npz"
	"github.com/tlc/tlc/tensor/safetensors"
)

// TestMain puts tlc on the PATH, for scripts and for other tests.
func TestMain(m *testing.M) {
	// Without this, every process built with -race sleeps for a second before it exits.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"tlc": main})
}

// TestScripts runs testdata/*.txtar. Beside the usual commands, a script has these:
//
//	status N ARGS...            runs tlc, and wants the exit status N
//	count FILE [NAME=]SPEC...   writes tensors whose bytes count from 0; an .npz is deflated
//	dump FILE                   prints each tensor's name, spec and bytes, and any metadata
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": wantStatus, "count": count, "dump": dump},
	})
}

func wantStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := done.Error()
	if err := ts.Exec("tlc", args[1:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, want %s", got, args[0])
	}
}

// counting returns a tensor whose bytes count from 0. A spec may start with > for big-endian, and
// end with F for column-major.
func counting(text string) (*tensor.Tensor, error) {
	spec, err := specOf(strings.Trim(text, ">F"))
	if err != nil {
		return nil, err
	}
	spec.Type.BigEndian = strings.HasPrefix(text, ">")
	spec.ColumnMajor = strings.HasSuffix(text, "F")
	t, err := tensor.New(spec)
	if err != nil {
		return nil, err
	}
	for i := range t.Bytes() {
		t.Bytes()[i] = byte(i)
	}
	return t, nil
}

// specOf reads a spec such as f32[2,3].
func specOf(text string) (tensor.Spec, error) {
	name, sizes, _ := strings.Cut(text, "[")
	scalar, ok := ir.ScalarNamed(name)
	if !ok {
		return tensor.Spec{}, fmt.Errorf("%s has no type", text)
	}
	spec := tensor.Spec{Type: scalar.Type()}
	err := json.Unmarshal([]byte("["+sizes), &spec.Shape)
	return spec, err
}

func count(ts *testscript.TestScript, _ bool, args []string) {
	path, tensors := ts.MkAbs(args[0]), map[string]*tensor.Tensor{}
	for _, arg := range args[1:] {
		name, spec, named := strings.Cut(arg, "=")
		if !named {
			name, spec = "", arg
		}
		t, err := counting(spec)
		ts.Check(err)
		tensors[name] = t
	}
	switch filepath.Ext(path) {
	case ".npy", "":
		ts.Check(npy.WriteFile(path, tensors[""]))
	case ".safetensors", ".sft":
		ts.Check(safetensors.WriteFile(path, &safetensors.Model{Tensors: tensors, Metadata: map[string]string{"format": "pt"}}))
	default:
		file, err := os.Create(path)
		ts.Check(err)
		defer file.Close()
		archive := npz.NewWriter(file, true)
		for _, name := range slices.Sorted(maps.Keys(tensors)) {
			w, err := archive.Create(name, tensors[name].Spec())
			ts.Check(err)
			_, err = w.Write(tensors[name].Bytes())
			ts.Check(err)
		}
		ts.Check(archive.Close())
	}
}

func dump(ts *testscript.TestScript, _ bool, args []string) {
	path, model := ts.MkAbs(args[0]), &safetensors.Model{Tensors: map[string]*tensor.Tensor{}}
	var err error
	switch filepath.Ext(path) {
	case ".npy", "":
		model.Tensors[""], err = npy.ReadFile(path)
	case ".safetensors", ".sft":
		model, err = safetensors.ReadFile(path)
	default:
		model.Tensors, err = npz.ReadFile(path)
	}
	ts.Check(err)
	for _, name := range slices.Sorted(maps.Keys(model.Tensors)) {
		t := model.Tensors[name]
		fmt.Fprintln(ts.Stdout(), strings.TrimSpace(fmt.Sprintf("%s %v %x", name, t.Spec(), t.Bytes())))
	}
	if len(model.Metadata) > 0 {
		fmt.Fprintln(ts.Stdout(), model.Metadata)
	}
}
