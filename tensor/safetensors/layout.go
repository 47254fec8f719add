package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/tlc/tlc/internal/files/tensorio"
)

// A Layout fixes where each tensor of a file lies, so that the data can be written in any order.
type Layout struct {
	Header  []byte  // the start of the file
	Offsets []int64 // of each entry's data, in the order that NewLayout was given them
	Size    int64   // of the whole file
}

// NewLayout places the entries, and ignores their own offsets. Wide types come first, which aligns
// every tensor with no gaps; otherwise the order is kept.
func NewLayout(entries []Entry, metadata map[string]string) (*Layout, error) {
	if err := checkContents(entries, metadata); err != nil {
		return nil, err
	}
	order := sortedIndices(len(entries), func(i int) int64 { return -entries[i].alignment() })
	l := &Layout{Offsets: make([]int64, len(entries))}
	var members [][]byte
	if metadata != nil {
		members = append(members, jsonMember(metadataKey, metadata))
	}
	for _, i := range order {
		entry := entries[i]
		if entry.Size > tensorio.MaxFileSize-l.Size {
			return nil, tensorio.ErrTooLarge
		}
		l.Offsets[i] = l.Size
		l.Size += entry.Size
		members = append(members, jsonMember(entry.Name, description{entry.DType, entry.Shape, []int64{l.Offsets[i], l.Size}}))
	}
	text := fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(",")))
	text = append(text, bytes.Repeat([]byte(" "), -len(text)&(lengthWidth-1))...)
	if len(text) > maxHeaderLength {
		return nil, headerTooLong(uint64(len(text)))
	}
	l.Header = append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
	l.Size += int64(len(l.Header))
	for i := range l.Offsets {
		l.Offsets[i] += int64(len(l.Header))
	}
	return l, nil
}

// sortedIndices returns 0 to n-1, stably sorted by key.
func sortedIndices(n int, key func(int) int64) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
	return order
}

// checkContents also refuses text that is not UTF-8, which JSON cannot hold.
func checkContents(entries []Entry, metadata map[string]string) error {
	seen := map[string]bool{}
	for _, entry := range entries {
		switch {
		case entry.Name == metadataKey:
			return entry.wrap(errors.New("the name is reserved"))
		case seen[entry.Name]:
			return entry.wrap(errors.New("the name is used twice"))
		case !utf8.ValidString(entry.Name):
			return entry.wrap(errors.New("the name is not valid UTF-8"))
		case len(entry.Name) > maxName:
			return entry.wrap(fmt.Errorf("the name is over the limit of %d bytes", maxName))
		case entry.DType == "" || !utf8.ValidString(entry.DType):
			return entry.wrap(errors.New("it has no type"))
		}
		seen[entry.Name] = true
		if err := entry.check(); err != nil {
			return err
		}
	}
	for key, value := range metadata {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return fmt.Errorf("the metadata under %.200q is not valid UTF-8", key)
		}
	}
	return nil
}

// jsonMember returns "name":value.
func jsonMember[T any](name string, value T) []byte {
	object, _ := json.Marshal(map[string]T{name: value}, json.Deterministic(true)) // valid text and integers always encode
	return object[1 : len(object)-1]
}
