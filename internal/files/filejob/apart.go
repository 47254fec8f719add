package filejob

import (
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storejob"
	"github.com/tlc/tlc/tensor/zarr"
)

// checkApart fails if a target lies in an array that the job reads, if two are one object in a bucket,
// or if a store that is written holds anything else that the job uses, which writing it might remove.
func (s *Session) checkApart(targets []Target) error {
	for k, target := range targets {
		if err := s.checkOutsideArrays(target.Path); err != nil {
			return err
		}
		// On a disk, the file system is asked which names are one.
		isTaken := slices.ContainsFunc(targets[:k], func(other Target) bool { return other.Path == target.Path })
		if isTaken && catalog.IsRemote(target.Path) {
			return fmt.Errorf("two outputs go to %s", target.Path)
		}
		if !s.isStore(target.Path) {
			continue
		}
		for n, other := range targets {
			if n != k && storejob.Holds(target.Path, other.Path) {
				return fmt.Errorf("the output %s is or lies in the output %s; give each a place of its own", other.Path, target.Path)
			}
		}
		for path, what := range s.protected {
			if storejob.Holds(target.Path, path) {
				return fmt.Errorf("%s holds %s, %s, so it cannot be the target", target.Path, what, path)
			}
		}
		for _, input := range s.inputs {
			if storejob.Holds(target.Path, input.Path) {
				return fmt.Errorf("%s holds the source %s, so it cannot be the target; write a new store", target.Path, input.Path)
			}
		}
	}
	return nil
}

func (s *Session) checkOutsideArrays(path string) error {
	for _, input := range s.inputs {
		nodes, _ := input.Native.([]*zarr.Node)
		if len(nodes) == 0 || !storejob.Holds(input.Path, path) {
			continue
		}
		for _, node := range nodes {
			folder := zarr.Join(input.Path, node.Name)
			if node.IsArray && storejob.Holds(folder, path) && !storejob.Holds(path, folder) {
				return fmt.Errorf("%s lies in the array %s of the source, so it cannot be written", path, folder)
			}
		}
	}
	return nil
}
