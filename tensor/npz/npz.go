// Package npz reads and writes NumPy's .npz files: zip archives of .npy files, stored or compressed, of any size.
//
// ReadFile and WriteFile handle whole archives. ReadMembers, Writer and Layout handle one array at a time.
package npz

import (
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
)

// ReadFile reads every array of an archive into memory, and verifies the checksums.
// It skips members that are not named *.npy.
func ReadFile(path string) (map[string]*tensor.Tensor, error) {
	return tensorio.WithFile(path, func(file *os.File, info fs.FileInfo) (map[string]*tensor.Tensor, error) {
		members, err := ReadMembers(file, info.Size())
		if err != nil {
			return nil, err
		}
		tensors := make(map[string]*tensor.Tensor, len(members))
		for _, member := range members {
			if !member.isArray() {
				continue
			}
			tensors[member.Name], err = member.Tensor()
			if err != nil {
				return nil, err
			}
		}
		return tensors, nil
	})
}

// WriteFile writes the tensors in order of name, uncompressed. A failure leaves an existing file as it was.
func WriteFile(path string, tensors map[string]*tensor.Tensor) error {
	return safefile.Write(path, -1, func(file *safefile.File) error {
		archive := NewWriter(file, false)
		for _, name := range slices.Sorted(maps.Keys(tensors)) {
			t := tensorio.Contiguous(tensors[name])
			data, err := archive.Create(name, t.Spec())
			if err != nil {
				return err
			}
			if _, err := data.Write(t.Bytes()); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}
