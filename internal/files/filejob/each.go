package filejob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
)

// each copies an archive, and applies the program to the tensors whose names match.
func (r *run) each(ctx context.Context) error {
	from, to, err := r.archives()
	if err != nil {
		return err
	}
	file, err := r.files.Open(ctx, from)
	if err != nil {
		return err
	}
	matched, err := matches(file, r.Each)
	if err != nil {
		return err
	}
	output, format := r.targetAt(to), catalog.FormatOf(to)
	if output.metadata = file.Metadata; format == catalog.NPZ && len(file.Metadata) > 0 {
		r.Warn(fmt.Sprintf("%s: an .npz archive has no place for the metadata of %s", to, file.Label))
	}

	// Every plan is bound before any runs, so that a tensor that does not fit is met at once.
	plans := make([]*tlc.Plan, len(file.Tensors))
	bound := map[string]*tlc.Plan{}
	for n, t := range file.Tensors {
		kept := item{name: t.Name, spec: t.Spec}
		switch {
		case !matched[t] && t.Entry != nil && format == catalog.Safetensors:
			kept.entry = t.Entry
		case !matched[t] && t.Err != nil && t.Member != nil && format == catalog.NPZ:
			kept.member = t.Member
		case t.Err != nil:
			err = t.Usable()
		case matched[t]:
			plans[n], err = r.bindOnce(bound, t)
		case format == catalog.Safetensors && t.Spec.ColumnMajor:
			plans[n], err = toRowMajor(t)
		}
		if err != nil {
			return err
		}
		if plans[n] != nil {
			kept.spec = plans[n].Outputs()[0]
		}
		output.items = append(output.items, kept)
	}
	if err := r.createTargets(); err != nil {
		return err
	}
	for n, t := range file.Tensors {
		if plans[n] != nil {
			err = r.apply(ctx, plans[n], []*catalog.Tensor{t}, []io.WriterAt{output.data(n)})
		} else if output.items[n].member == nil {
			err = t.CopyTo(ctx, counted{output.data(n), r})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// archives returns the paths that --each reads and writes.
func (r *run) archives() (from, to string, err error) {
	inputs, outputs := r.Program.Inputs(), r.Program.Outputs()
	if len(inputs) != 1 || len(outputs) != 1 {
		return "", "", fmt.Errorf("--each needs a program with one input and one output, but %s and %s",
			declared("input", inputs), declared("output", outputs))
	}
	from, to = onlyArchive(inputs[0], r.Inputs), onlyArchive(outputs[0], r.Outputs)
	switch {
	case from == "":
		err = errors.New("--each reads one whole archive: an .npz, a .safetensors or a .safetensors.index.json")
	case to == "":
		err = errors.New("--each writes one whole archive: give -o FILE.safetensors or -o FILE.npz")
	}
	return from, to, err
}

func onlyArchive(name string, operands []string) string {
	if len(operands) != 1 {
		return ""
	}
	path, _, picks := catalog.CutTensor(strings.TrimPrefix(operands[0], name+"="))
	if picks || catalog.FormatOf(path) == catalog.NPY {
		return ""
	}
	return path
}

// matches returns the tensors whose names match a pattern, in which * stands for any characters.
func matches(file *catalog.File, patterns []string) (map[*catalog.Tensor]bool, error) {
	matched := map[*catalog.Tensor]bool{}
	for _, pattern := range patterns {
		expression, err := regexp.Compile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`) + `$`)
		if err != nil {
			return nil, fmt.Errorf("--each %q: %w", pattern, err)
		}
		found := false
		for _, t := range file.Tensors {
			if expression.MatchString(t.Name) {
				matched[t], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("--each %q matches no tensor of %s; %s", pattern, file.Label, file.Near(pattern))
		}
	}
	return matched, nil
}

// bindOnce binds the program once for each distinct spec.
func (r *run) bindOnce(bound map[string]*tlc.Plan, t *catalog.Tensor) (*tlc.Plan, error) {
	key := fmt.Sprintf("%#v", t.Spec)
	if bound[key] == nil {
		plan, err := Bind(r.Program, t)
		if err != nil {
			return nil, err
		}
		bound[key] = plan
		r.report(plan)
	}
	return bound[key], nil
}

// toRowMajor returns the plan that changes nothing but the order in which t is stored.
func toRowMajor(t *catalog.Tensor) (*tlc.Plan, error) {
	program, err := tlc.ParseSteps("slice(...)")
	if err != nil {
		return nil, err
	}
	return Bind(program, t)
}

// A counted writer reports what passes through it as progress.
type counted struct {
	io.Writer
	run *run
}

func (c counted) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.run.reach(c.run.done + int64(n))
	return n, err
}
