package storejob

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// wholeAxis is the size that stands for all of an axis.
const wholeAxis = -1

// sizes is the value of --chunks or --shards: a size for each axis in order, or for some by name.
type sizes struct {
	flag    string
	inOrder []int64
	byName  map[string]int64
	// fitted says that some array had as many axes as inOrder, and met lists the names that some array had.
	fitted bool
	met    map[string]bool
}

// parseSizes returns nil for an empty text.
func parseSizes(flag, text string) (*sizes, error) {
	if text == "" {
		return nil, nil
	}
	s := &sizes{flag: flag, byName: map[string]int64{}, met: map[string]bool{}}
	for item := range strings.SplitSeq(strings.Trim(text, "()[], "), ",") {
		cut := strings.LastIndex(item, "=")
		size, err := strconv.ParseInt(strings.TrimSpace(item[cut+1:]), 10, 64)
		if err != nil || size < 1 && size != wholeAxis {
			return nil, fmt.Errorf("%s: %q is not a size; write 240,32,32 or time=-1,lat=32, where -1 is a whole axis", flag, item)
		}
		if cut < 0 {
			s.inOrder = append(s.inOrder, size)
			continue
		}
		name := strings.TrimSpace(item[:cut])
		if name == "" || s.byName[name] != 0 {
			return nil, fmt.Errorf("%s: in %q, the name is missing or was given before", flag, item)
		}
		s.byName[name] = size
	}
	if len(s.inOrder) > 0 && len(s.byName) > 0 {
		return nil, fmt.Errorf("%s: name all of the sizes, or none", flag)
	}
	return s, nil
}

// apply returns the defaults with the sizes that are given for an array, and whether there are any.
// whole has what -1 stands for.
func (s *sizes) apply(defaults, whole []int64, dimensions []string) (chosen []int64, given bool) {
	chosen = slices.Clone(defaults)
	if s == nil {
		return chosen, false
	}
	for k := range chosen {
		var size int64
		if len(s.inOrder) == len(chosen) {
			size = s.inOrder[k]
			s.fitted = true
		}
		if dimensions != nil && dimensions[k] != "" {
			size += s.byName[dimensions[k]]
			s.met[dimensions[k]] = true
		}
		if size == wholeAxis {
			size = whole[k]
		}
		if size > 0 {
			chosen[k] = size
			given = true
		}
	}
	return chosen, given
}

// checkUsed fails if some size applied to no array.
func (s *sizes) checkUsed() error {
	if s == nil {
		return nil
	}
	if len(s.inOrder) > 0 && !s.fitted {
		return fmt.Errorf("%s has %d sizes, but no array of the output has that many axes", s.flag, len(s.inOrder))
	}
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		switch {
		case s.met[name]:
		case len(s.met) == 0:
			return fmt.Errorf("%s names the dimension %q, but the axes of the output have no names; give sizes in order", s.flag, name)
		default:
			return fmt.Errorf("%s names the dimension %q, but the output has only %q", s.flag, name, slices.Sorted(maps.Keys(s.met)))
		}
	}
	return nil
}
