package npz

import (
	"context"
	"fmt"
	"io"

	"github.com/tlc/tlc/tensor/format"
)

// Format lists .npz archives, and lays out uncompressed ones.
type Format struct{}

// Describe implements [format.Format].
func (Format) Describe() format.Description {
	return format.Description{Name: "npz", Patterns: []string{"*.npz"}, Archive: true}
}

// List implements [format.Format]. A member that is no array has an Err, and its bytes are the whole member.
func (Format) List(ctx context.Context, storage format.Storage, path string) (*format.Listing, error) {
	file, err := format.Open(ctx, storage, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	members, err := ReadMembers(file, file.Size())
	if err != nil {
		return nil, err
	}
	if len(members) > format.MaxTensors {
		return nil, format.ErrTooMany
	}
	listing := &format.Listing{Tensors: make([]*format.Tensor, len(members))}
	for n, member := range members {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		t, trailing := member.tensor(storage, path)
		if trailing > 0 {
			listing.Ignore(fmt.Sprintf("%d trailing bytes after the data of %.200q, %v,", trailing, t.Name, t.Spec))
		}
		listing.Tensors[n] = t
	}
	return listing, nil
}

// tensor describes the member, and counts the bytes that follow its data.
func (m *Member) tensor(storage format.Storage, path string) (t *format.Tensor, trailing int64) {
	header, err := m.Header()
	if err != nil {
		stream := format.Streamed(storage, path, m.file.Open)
		return &format.Tensor{Name: m.Name, Size: m.Size(), Stream: stream, Err: err, Native: m}, 0
	}
	t = &format.Tensor{Name: m.Name, Spec: header.Spec, Size: header.Size}
	t.Stream = format.Streamed(storage, path, func(archive io.ReaderAt) (io.Reader, error) {
		reopened := Member{Name: m.Name, archive: archive, file: m.file}
		return reopened.Open()
	})
	if start, stored := m.Stored(); stored {
		t.Open = format.Section(storage, path, start+header.Offset, header.Size)
	}
	return t, m.Size() - header.Offset - header.Size
}

// LayOut implements [format.Writer]. Tensors keep their byte order, and may be column-major.
func (Format) LayOut(contents format.Contents) (*format.Layout, error) {
	if err := checkNamesApart(contents.Entries); err != nil {
		return nil, err
	}
	entries := make([]Entry, len(contents.Entries))
	for n, entry := range contents.Entries {
		entries[n] = Entry{Name: entry.Name, Spec: entry.Spec}
		if entry.Verbatim == nil {
			continue
		}
		member, ours := entry.Verbatim.Native.(*Member)
		if !ours {
			return nil, entry.Verbatim.Err
		}
		entries[n].verbatim = member
	}
	layout, err := NewLayout(entries)
	if err != nil {
		return nil, err
	}
	return &format.Layout{
		Size:   layout.Size,
		Data:   func(file format.File, n int) io.WriterAt { return io.NewOffsetWriter(file, layout.Offsets[n]) },
		Finish: layout.Finish,
	}, nil
}

// checkNamesApart refuses a beside a.npy, since NumPy gives the first array for both names.
func checkNamesApart(entries []format.Entry) error {
	names := map[string]bool{}
	for _, entry := range entries {
		names[entry.Name] = true
	}
	for _, entry := range entries {
		if longer := entry.Name + extension; names[longer] {
			return fmt.Errorf("NumPy would take the name %q for %q; rename one of them", longer, entry.Name)
		}
	}
	return nil
}
