package filejob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/shards"
)

// A Source is a checkpoint that is open: one file, index or folder, or one for each rank.
type Source struct {
	Files []*catalog.File
	// Tensors are plain copies, under the names that a recipe sees.
	Tensors []Product
	// Folder is the first file's folder, and IsFolder says that it is that file: a model's folder.
	Folder   string
	IsFolder bool

	byRank map[int]*catalog.File
}

// OpenSource lists a checkpoint. If its path has {}, each name gets its rank as a prefix.
func (s *Session) OpenSource(ctx context.Context, location string) (*Source, error) {
	paths := map[int]string{0: location}
	hasRanks := rankField.MatchString(location)
	if hasRanks {
		var err error
		paths, err = s.findRanks(ctx, location)
		if err != nil {
			return nil, err
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s: no file or folder has digits in the place of {}", location)
		}
	}

	source := &Source{byRank: map[int]*catalog.File{}}
	for _, rank := range slices.Sorted(maps.Keys(paths)) {
		file, err := s.Open(ctx, paths[rank])
		if err != nil {
			return nil, err
		}
		if file.Format.Describe().Bare {
			return nil, fmt.Errorf("%s holds bytes alone, with no type or shape; read it with tlc run and --shape", file.Label)
		}
		prefix := ""
		if hasRanks {
			prefix = fmt.Sprintf("%d/", rank)
		}
		for _, t := range file.Tensors {
			source.Tensors = append(source.Tensors, Copy(prefix+t.Name, t))
		}
		source.Files = append(source.Files, file)
		source.byRank[rank] = file
	}

	first := source.Files[0]
	source.Folder, _ = format.Split(first.Path)
	if _, isFolder := first.Format.(shards.Folder); isFolder {
		source.Folder = first.Path
		source.IsFolder = true
	}
	return source, nil
}

// ReadSmall returns the contents of a file that goes with a checkpoint, which may have at most limit bytes.
func (s *Session) ReadSmall(ctx context.Context, location string, limit int64) ([]byte, error) {
	blob, err := s.files.Storage(location).Open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	if blob.Size() > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", location, limit>>20)
	}
	return io.ReadAll(blob)
}

// A Checkpoint is a whole model that is to be written.
type Checkpoint struct {
	Products  []Product
	Source    *Source
	Metadata  []*catalog.File // the files whose metadata it keeps
	ShardSize int64           // for a folder; 0 means 5 GB
	// Edited holds files for a folder, by name. They take the place of the source's.
	Edited map[string][]byte
}

// IsFolder reports whether a checkpoint that is written to a path becomes a model's folder, or one for each rank.
func (s *Session) IsFolder(location string) bool {
	if location == "" || s.isStore(location) {
		return false
	}
	info, err := os.Stat(pathOfRank(location, 0))
	return os.IsPathSeparator(location[len(location)-1]) || err == nil && info.IsDir()
}

// WriteCheckpoint writes a model as one file, a store or a folder; or, if the path has {}, one of those for each rank.
func (s *Session) WriteCheckpoint(ctx context.Context, location string, c Checkpoint) (err error) {
	s.converting = true
	targets := []Target{{Path: location, Products: c.Products, Named: true, From: c.Metadata}}
	if rankField.MatchString(location) {
		targets, err = s.splitRanks(ctx, targets[0])
		if err != nil {
			return err
		}
	}
	isFolder := s.IsFolder(location)
	for _, target := range targets {
		if !s.isStore(target.Path) && (isFolder || s.isArchive(target.Path)) {
			nameBareArray(target.Products)
		}
	}
	if isFolder {
		return s.writeFolders(ctx, targets, c)
	}

	if c.ShardSize != 0 {
		return errors.New("--shard-size needs a target that is a folder; end its path with /")
	}
	folderPattern, _ := format.Split(location)
	for _, target := range targets {
		if !s.isArchive(target.Path) && len(target.Products) != 1 {
			return fmt.Errorf("%s can hold one tensor, not %d; name an archive such as model.safetensors, or end a folder's path with /", target.Path, len(target.Products))
		}
		if folder, _ := format.Split(target.Path); rankField.MatchString(folderPattern) {
			if err := s.makeFolder(folder); err != nil {
				return err
			}
		}
	}
	return s.Write(ctx, targets...)
}

// nameBareArray gives the copy of a file's only array, which has no name, the name of the file.
func nameBareArray(products []Product) {
	if len(products) != 1 || products[0].Name != "" || len(products[0].Pass.Inputs) != 1 {
		return
	}
	_, name := format.Split(products[0].Pass.Inputs[0].File().Path)
	products[0].Name = strings.TrimSuffix(name, path.Ext(name))
}

// makeFolder makes a folder and its parents, which are removed again if the job fails.
func (s *Session) makeFolder(location string) error {
	if s.DryRun || catalog.IsRemote(location) {
		return nil
	}
	return s.changes.local.MkdirAll(location)
}
