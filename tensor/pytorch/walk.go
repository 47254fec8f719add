package pytorch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/pytorch/internal/pickle"
)

// A small pickle can describe a vast tree, by holding each level twice. These limits end the walk.
const (
	maxDepth  = 100
	maxVisits = pickle.MaxSteps
	// maxTensors is more than a pickle has the instructions to describe one by one.
	maxTensors = pickle.MaxSteps / 32
)

var (
	errTooDeep  = fmt.Errorf("containers are nested over the limit of %d deep", maxDepth)
	errTooLarge = fmt.Errorf("the containers are over the limit of %d values, %d tensors or %d bytes of names", maxVisits, maxTensors, pickle.MaxText)
)

// containers are the classes that mean no more than their items.
var containers = []pickle.Global{
	"collections.OrderedDict", "collections.defaultdict", "collections.deque", "torch.Size",
}

// wrappers are the functions that give a tensor, their first argument, another role.
var wrappers = []pickle.Global{
	"torch._utils._rebuild_parameter", "torch._utils._rebuild_parameter_with_state", "torch.nn.parameter.Parameter",
	"torch._utils._rebuild_device_tensor_from_cpu_tensor",
}

// subclassers take (rebuilder, class, its arguments, state), for a tensor with a class or attributes of its own.
var subclassers = []pickle.Global{
	"torch._tensor._rebuild_from_type", "torch._tensor._rebuild_from_type_v2", "torch.tensor._rebuild_from_type",
}

// A walk finds the tensors of a checkpoint, and names each by the keys that lead to it.
type walk struct {
	*checkpoint
	listing format.Listing

	keys      []string // that lead to the current value
	inside    []any    // the containers and wrappers that hold it
	names     map[string]bool
	visits    int
	nameBytes int

	skipped  []string     // objects without tensors
	hiding   []string     // objects with tensors
	searched map[any]bool // for tensors, as parts of skipped objects
}

func (c *checkpoint) list() (*format.Listing, error) {
	w := &walk{checkpoint: c, names: map[string]bool{}, searched: map[any]bool{}}
	if err := w.visit(c.root); err != nil {
		return nil, err
	}
	if w.visits > maxVisits {
		return nil, errTooLarge
	}
	listing := &w.listing
	listing.Metadata = map[string]string{"format": "pt"}
	switch {
	case len(listing.Tensors) == 0 && len(w.hiding) > 0:
		return nil, fmt.Errorf("its tensors lie inside Python objects, which are never run: %s; save the model's state_dict() instead", tensorio.Some(w.hiding))
	case len(listing.Tensors) == 0:
		return nil, errors.New("it holds no tensors; save the model's state_dict()")
	case len(w.hiding) > 0:
		listing.Warnings = []string{"tensors are left out, as they lie inside Python objects, which are never run: " + tensorio.Some(w.hiding)}
	}
	if len(w.skipped) > 0 {
		listing.Notes = []string{"Python objects are skipped: " + tensorio.Some(w.skipped)}
	}
	if c.trailing > 0 {
		listing.Ignore(fmt.Sprintf("%d trailing bytes", c.trailing))
	}
	return listing, nil
}

func (w *walk) visit(value any) error {
	w.visits++
	if w.visits > maxVisits {
		return errTooLarge
	}
	switch value := value.(type) {
	case *storage:
		return w.add(w.wholeStorage(value))
	case *pickle.Sequence, *pickle.Dict, *pickle.Object:
		return w.enter(value)
	case pickle.Global:
		return w.skip(string(value), value)
	}
	w.listing.Unlisted = "values other than tensors"
	return nil
}

func (w *walk) enter(value any) error {
	if slices.Contains(w.inside, value) {
		return nil // it holds itself, and its tensors are being named already
	}
	if len(w.inside) == maxDepth {
		return errTooDeep
	}
	w.inside = append(w.inside, value)
	defer func() { w.inside = w.inside[:len(w.inside)-1] }()
	switch value := value.(type) {
	case *pickle.Sequence:
		return w.visitItems(value.Items)
	case *pickle.Dict:
		return w.visitPairs(value.Pairs)
	}
	return w.visitObject(value.(*pickle.Object))
}

func (w *walk) visitUnder(key string, value any) error {
	w.keys = append(w.keys, key)
	defer func() { w.keys = w.keys[:len(w.keys)-1] }()
	return w.visit(value)
}

func (w *walk) visitItems(items []any) error {
	for n, item := range items {
		if err := w.visitUnder(strconv.Itoa(n), item); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) visitPairs(pairs []any) error {
	for pair := range slices.Chunk(pairs, 2) {
		var err error
		switch key := pair[0].(type) {
		case string:
			err = w.visitUnder(key, pair[1])
		case int64, float64, pickle.BigInt:
			err = w.visitUnder(fmt.Sprint(key), pair[1])
		default:
			err = w.skip("an entry whose key is no name or number", pair...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) visitObject(object *pickle.Object) error {
	class, _ := object.Class.(pickle.Global)
	args := object.Args
	if how, ok := rebuilders[class]; ok {
		return w.add(w.rebuild(how, args))
	}
	switch {
	case slices.Contains(containers, class):
		return w.visitContainer(class, object)
	case slices.Contains(wrappers, class) && len(args) > 0:
		return w.visitWrapped(args[0], &pickle.Sequence{Items: args[1:]})
	case slices.Contains(subclassers, class) && len(args) == 4:
		return w.visitWrapped(&pickle.Object{Class: args[0], Args: items(args[2])}, args[3])
	}
	return w.skip(cmp.Or(string(class), "an object"), object)
}

func (w *walk) visitContainer(class pickle.Global, object *pickle.Object) error {
	// Python 2 gives an OrderedDict its contents as one argument, a list of [key, value].
	if class == "collections.OrderedDict" && len(object.Args) == 1 {
		for _, entry := range items(object.Args[0]) {
			if len(items(entry)) != 2 {
				return w.skip(string(class), object)
			}
			if err := w.visitPairs(items(entry)); err != nil {
				return err
			}
		}
	} else if err := w.skipAttributes(&pickle.Sequence{Items: object.Args}); err != nil {
		return err
	}
	if err := w.visitItems(object.Items); err != nil {
		return err
	}
	if err := w.visitPairs(object.Pairs); err != nil {
		return err
	}
	return w.skipAttributes(object.State)
}

func (w *walk) visitWrapped(tensor, attributes any) error {
	if err := w.visit(tensor); err != nil {
		return err
	}
	return w.skipAttributes(attributes)
}

// add gives a tensor the current name.
func (w *walk) add(t *format.Tensor, cause error) error {
	name, err := w.name()
	switch {
	case err != nil:
		return err
	case cause != nil:
		return fmt.Errorf("tensor %.200q: %w", name, cause)
	case w.names[name]:
		return fmt.Errorf("two tensors would be named %.200q", name)
	case len(w.names) == maxTensors:
		return errTooLarge
	case t.Err != nil:
		t.Err = fmt.Errorf("tensor %.200q: %w", name, t.Err)
	}
	t.Name = name
	w.names[name] = true
	w.listing.Tensors = append(w.listing.Tensors, t)
	return nil
}

func (w *walk) name() (string, error) {
	name := strings.Join(w.keys, ".")
	w.nameBytes += len(name)
	if w.nameBytes > pickle.MaxText {
		return "", errTooLarge
	}
	return name, nil
}
