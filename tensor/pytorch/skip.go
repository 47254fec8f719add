package pytorch

import (
	"fmt"

	"github.com/tlc/tlc/tensor/pytorch/internal/pickle"
)

// skip records values that are not understood, as what.
func (w *walk) skip(what string, values ...any) error {
	list := &w.skipped
	if w.holdsTensors(values) {
		list = &w.hiding
	}
	return w.record(list, what)
}

// skipAttributes mentions the attributes of a tensor or a container only if they hold tensors.
func (w *walk) skipAttributes(attributes any) error {
	if !w.holdsTensors([]any{attributes}) {
		return nil
	}
	return w.record(&w.hiding, "attributes")
}

func (w *walk) record(list *[]string, what string) error {
	name, err := w.name()
	if err != nil {
		return err
	}
	if name != "" {
		what = fmt.Sprintf("%.200s (%.200s)", name, what)
	}
	if len(*list) == maxTensors {
		return errTooLarge
	}
	*list = append(*list, what)
	w.listing.Unlisted = "Python objects"
	return nil
}

// holdsTensors searches for a storage. It passes over what an earlier search has seen and reported.
func (w *walk) holdsTensors(values []any) (found bool) {
	for pending := [][]any{values}; len(pending) > 0 && w.visits <= maxVisits; {
		last := len(pending) - 1
		values = pending[last]
		pending = pending[:last]
		w.visits += len(values)
		for _, value := range values {
			_, isStorage := value.(*storage)
			found = found || isStorage
			if children := pickle.Children(value); children != nil && !w.searched[value] {
				w.searched[value] = true
				pending = append(pending, children...)
			}
		}
	}
	return found
}
