package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/edsrzf/mmap-go"

	"github.com/tlc/tlc/tensor"
)

// A MappedDisk is the local file system, with each file that it opens mapped read-only until Close.
// The files must not shrink before then. The zero value is ready to use.
type MappedDisk struct {
	Disk
	mu    sync.Mutex
	files map[string]*mapping
}

// A mapping is a whole file in memory. Closing a blob of it leaves it there.
type mapping struct {
	*bytes.Reader
	data mmap.MMap
}

func (*mapping) Close() error { return nil }

// Open implements [Storage].
func (d *MappedDisk) Open(ctx context.Context, path string) (*Blob, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.files[path] == nil {
		data, err := d.mapFile(ctx, path)
		if err != nil {
			return nil, err
		}
		if d.files == nil {
			d.files = map[string]*mapping{}
		}
		d.files[path] = &mapping{bytes.NewReader(data), data}
	}
	file := d.files[path]
	return &Blob{io.NewSectionReader(file, 0, file.Size()), file}, nil
}

func (d *MappedDisk) mapFile(ctx context.Context, path string) (mmap.MMap, error) {
	blob, err := d.Disk.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	if blob.Size() == 0 {
		return nil, nil // no system maps an empty file
	}
	data, err := mmap.MapRegion(blob.Closer.(*os.File), int(blob.Size()), mmap.RDONLY, 0, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot map the file: %w", err)
	}
	return data, nil
}

// Close ends every mapping. The tensors that share one must not be used afterwards.
func (d *MappedDisk) Close() (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, file := range d.files {
		if file.data != nil {
			err = errors.Join(err, file.data.Unmap())
		}
	}
	d.files = nil
	return err
}

// Share is like [Tensor.Read], but where the bytes lie in a file of a [MappedDisk] as they are, the
// result's buffer is that file. It must not be written to, and no checksum is compared.
func (t *Tensor) Share(ctx context.Context) (*tensor.Tensor, error) {
	if t == nil || ctx == nil || t.Err != nil || t.Open == nil {
		return t.Read(ctx)
	}
	blob, err := t.Open(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer blob.Close()

	// Go out from section to section, and see whether the last is of a mapping.
	var start int64
	for section := blob.SectionReader; section != nil; {
		outer, offset, _ := section.Outer()
		start += offset
		if file, ok := outer.(*mapping); ok {
			return tensor.FromBytes(t.Spec, file.data[start:][:t.Size])
		}
		section, _ = outer.(*io.SectionReader)
	}
	return t.Read(ctx)
}
