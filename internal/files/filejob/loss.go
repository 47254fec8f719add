package filejob

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/tensor/format"
)

// checkNothingIsLost refuses a target that would replace an input and lack something that the input holds.
func (s *Session) checkNothingIsLost(target Target) error {
	for _, input := range s.inputs {
		if s.replaced[input] {
			continue
		}
		for _, part := range input.Parts {
			if sameFile(target.Path, part) {
				return fmt.Errorf("%s is a shard or index of the input %s, which writing it would spoil; choose another output", target.Path, input.Label)
			}
		}
		if !sameFile(target.Path, pathOnDisk(input)) {
			continue
		}
		if lost := s.lostFrom(input, target.Products); lost != "" {
			return fmt.Errorf("replacing %s would lose %s", target.Path, lost)
		}
	}
	return nil
}

// checkWeightsMayGo refuses to replace or remove a folder's old weights if an input would be spoilt.
// An input in that very folder may go, if the target, which is the whole model, has all that it holds.
func (s *Session) checkWeightsMayGo(paths []string, target Target) error {
	for _, input := range s.inputs {
		files := append([]string{input.Path}, input.Parts...)
		inFolder := slices.ContainsFunc(files, func(file string) bool {
			folder, name := format.Split(file)
			return slices.Contains(paths, format.Child(target.Path, name)) && sameFolder(folder, target.Path)
		})
		if !inFolder {
			continue
		}
		if lost := s.lostFrom(input, target.Products); lost != "" {
			return fmt.Errorf("replacing %s would lose %s", input.Label, lost)
		}
		s.replaced[input] = true
	}
	for _, path := range paths {
		if err := s.checkNothingIsLost(Target{Path: path}); err != nil {
			return err
		}
	}
	return nil
}

// checkBucketsKeepInputs refuses to replace an input in a bucket if that is one of several files of
// tensors to write. A failure between two of them could leave some tensors in neither.
func (s *Session) checkBucketsKeepInputs(paths []string) error {
	if len(paths) < 2 {
		return nil
	}
	for _, input := range s.inputs {
		for _, path := range append([]string{input.Path}, input.Parts...) {
			if catalog.IsRemote(path) && slices.Contains(paths, path) {
				return fmt.Errorf("%s is an input, and a bucket cannot replace several files at once; choose another output", path)
			}
		}
	}
	return nil
}

func sameFolder(a, b string) bool {
	return sameFile(format.Child(cmp.Or(a, "."), ""), format.Child(b, ""))
}

// sameFile is safefile.SameFile, for paths in buckets too.
func sameFile(a, b string) bool { return a == b && a != catalog.Standard || safefile.SameFile(a, b) }

// pathOnDisk returns a path of the file, even if the shell has opened it.
func pathOnDisk(file *catalog.File) string {
	if file.Path == catalog.Standard {
		return "/dev/stdin"
	}
	return file.Path
}

// lostFrom says what a file holds that the products lack, and what to do about it. It returns ""
// if there is nothing.
//
// A tensor is not lost if a product has its name, unless a recipe has dropped it and given the name to
// another. Nor is it if a product is made from it, and it is the file's only one or the user has asked to overwrite.
func (s *Session) lostFrom(file *catalog.File, products []Product) string {
	if file.Unlisted != "" {
		return "its " + file.Unlisted + "; choose another output"
	}
	named := map[string]bool{}
	read := map[*catalog.Tensor]bool{}
	for _, p := range products {
		named[p.Name] = true
		for _, t := range p.Pass.read() {
			read[t] = true
		}
	}

	lost := ""
	for _, t := range file.Tensors {
		isDropped := s.converting && !read[t] && t.Size > 0
		switch {
		case t.Name == "" || named[t.Name] && !isDropped:
		case !read[t]:
			return fmt.Sprintf("its tensor %s; choose another output, or replace one tensor with -o FILE:TENSOR", catalog.Printable(t.Name))
		case len(file.Tensors) > 1 && !s.Overwrite && lost == "":
			lost = fmt.Sprintf("its tensor %s as it is now; choose another output, or add --overwrite", catalog.Printable(t.Name))
		}
	}
	return lost
}
