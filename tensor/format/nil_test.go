package format_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/npz"
	"github.com/tlc/tlc/tensor/raw"
	"github.com/tlc/tlc/tensor/shards"
)

func failure[T any](_ T, err error) error { return err }

func TestNilAndZeroValuesAreErrors(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx := t.Context()
	for _, f := range []format.Format{shards.Index{}, shards.Folder{}} {
		assert.Error(t, failure(f.List(ctx, format.Disk{}, ".")))
	}
	for _, listed := range []*format.Tensor{nil, {}} {
		assert.Error(t, failure(listed.Read(ctx)))
		assert.Error(t, failure(listed.Share(ctx)))
	}
	for _, w := range []*npz.Writer{nil, {}, npz.NewWriter(nil, false)} {
		assert.Error(t, failure(w.Create("x", tensor.Spec{Type: tensor.U8})))
		assert.Error(t, w.Close())
	}
	for _, member := range []*npz.Member{nil, {}} {
		assert.Error(t, failure(member.Tensor()))
		assert.Error(t, npz.NewWriter(io.Discard, false).Copy(member))
	}
	assert.Error(t, new(npz.Layout).Finish(ctx, nil))
	assert.Error(t, raw.WriteFile("x.raw", nil))
}
