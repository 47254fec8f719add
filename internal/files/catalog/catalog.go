// Package catalog opens the files that a command line names, whatever their format and wherever
// they lie, and lists their tensors without reading them.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/npy"
)

// A Catalog is a set of listed files. Its methods may be called from several goroutines.
type Catalog struct {
	// PipeRoom is the memory for the data of pipes. What does not fit goes to disk.
	PipeRoom int64
	// Anonymous says that requests to remote storage are not signed.
	Anonymous bool
	// Note and Warn, if they are set, are told what the user should know of a file.
	Note, Warn func(message string)

	disk disk

	mu       sync.Mutex // guards the rest
	piped    int64      // the bytes of PipeRoom that are taken
	files    map[string]*File
	storages map[string]storage.Bucket // the remote ones
}

// A File is a list of tensors.
type File struct {
	Path    string
	Label   string // what messages call it
	Format  format.Format
	Tensors []*Tensor // in the order of the file
	// These are as in a format.Listing.
	Metadata map[string]string
	Native   any
	Parts    []string
	Unlisted string

	catalog *Catalog
	byName  map[string]*Tensor
}

// Open lists a file or folder. It reads a pipe to its end, and lists each path only once.
func (c *Catalog) Open(ctx context.Context, path string) (*File, error) {
	c.mu.Lock()
	file := c.files[path]
	c.mu.Unlock()
	if file != nil {
		return file, nil
	}

	file = &File{Path: path, Label: labelOf(path), Format: formatOf(path), catalog: c}
	listing, err := c.list(ctx, file)
	if err != nil {
		return nil, format.Named(file.Label, err)
	}
	file.adopt(listing)
	tell(c.Note, file.Label, listing.Notes)
	tell(c.Warn, file.Label, listing.Warnings)

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.files == nil {
		c.files = map[string]*File{}
	}
	c.files[path] = file
	return file, nil
}

func labelOf(path string) string {
	if path == Standard {
		return "standard input"
	}
	return path
}

func tell(listener func(string), label string, messages []string) {
	for _, message := range messages {
		if listener != nil {
			listener(label + ": " + message)
		}
	}
}

// list lists a file in the format that its name stands for, or a folder in the one that knows it.
func (c *Catalog) list(ctx context.Context, file *File) (*format.Listing, error) {
	store := file.Storage()
	var unread int64
	if !IsRemote(file.Path) {
		var err error
		unread, err = c.keepPipe(ctx, file)
		if err != nil {
			return nil, err
		}
	}

	// Under a name such as data.bin, a whole and valid .npy file is no accident.
	if file.Format.Describe().LooseNames {
		listing, err := npy.Format{}.List(ctx, store, file.Path)
		if err == nil {
			file.Format = npy.Format{}
			return listing, nil
		}
	}

	listing, err := file.Format.List(ctx, store, file.Path)
	if err == nil {
		if unread > 0 {
			listing.Ignore(fmt.Sprintf("%d trailing bytes after the data of %v", unread, listing.Tensors[0].Spec))
		}
		return listing, nil
	}

	// In a bucket, a folder is only the start of other names.
	mayBeFolder := errors.Is(err, format.ErrFolder) || IsRemote(file.Path) && errors.Is(err, fs.ErrNotExist)
	if !mayBeFolder {
		return nil, err
	}
	folder, folderErr := folderFormat(ctx, store, file.Path)
	switch {
	case folder != nil:
		file.Format = folder
		return folder.List(ctx, store, file.Path)
	case errors.Is(err, format.ErrFolder) && folderErr != nil:
		return nil, folderErr
	case errors.Is(err, format.ErrFolder):
		return nil, fmt.Errorf("%w, and holds neither a model's weights nor a store", err)
	}
	return nil, err
}

func folderFormat(ctx context.Context, store format.Storage, path string) (format.Folder, error) {
	for _, f := range formats {
		folder, ok := f.(format.Folder)
		if !ok {
			continue
		}
		holds, err := folder.Holds(ctx, store, path)
		if err != nil {
			return nil, err
		}
		if holds {
			return folder, nil
		}
	}
	return nil, nil
}

func (f *File) adopt(listing *format.Listing) {
	f.Metadata = listing.Metadata
	f.Native = listing.Native
	f.Parts = listing.Parts
	f.Unlisted = listing.Unlisted
	f.Tensors = make([]*Tensor, len(listing.Tensors))
	f.byName = make(map[string]*Tensor, len(listing.Tensors))
	isArchive := f.Format.Describe().Archive
	for n, listed := range listing.Tensors {
		t := &Tensor{Tensor: *listed, Label: f.Label, file: f}
		if isArchive && (t.Name != "" || len(listing.Tensors) > 1) {
			t.Label += ":" + Printable(t.Name)
		}
		listing.Tensors[n] = nil // there may be a million
		f.Tensors[n] = t
		f.byName[t.Name] = t
	}
}

// Storage returns the storage that the file lies in.
func (f *File) Storage() storage.Store { return f.catalog.Storage(f.Path) }

// IsRemote reports whether a path is the URL of a storage other than the disk.
func IsRemote(path string) bool { return remotes[scheme(path)] != nil }

func scheme(path string) string {
	if name, _, found := strings.Cut(path, "://"); found {
		return name + "://"
	}
	return ""
}

// Storage returns the storage that a path belongs to.
func (c *Catalog) Storage(path string) storage.Store {
	if IsRemote(path) {
		return c.Bucket(path)
	}
	return &c.disk
}

// Bucket returns the storage of a path that [IsRemote].
func (c *Catalog) Bucket(path string) storage.Bucket {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.storages == nil {
		c.storages = map[string]storage.Bucket{}
	}
	name := scheme(path)
	if c.storages[name] == nil {
		c.storages[name] = remotes[name](c)
	}
	return c.storages[name]
}

// Piped returns the bytes of memory that the copies of pipes take.
func (c *Catalog) Piped() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.piped
}

// Unchanged fails if a local file has another length or time of change than when it was first
// opened, or has been replaced.
func (c *Catalog) Unchanged() error { return c.disk.unchanged() }

// Close frees the copy of every pipe.
func (c *Catalog) Close() { c.disk.close() }
