package filejob

import (
	"context"
	"errors"
	"io"
)

// StoreOptions say how a chunked store is written, and which share of a job this process does.
type StoreOptions struct {
	Part, Parts int // Parts is 0 if the job is not shared out
}

// refuseForFiles fails if an option is set that only a store can follow.
func (o StoreOptions) refuseForFiles() error {
	if o.Parts > 0 {
		return errors.New("--part needs an output that is a store or a folder")
	}
	return nil
}

// refuseForFolders fails if an option is set that a model's folder cannot follow.
func (o StoreOptions) refuseForFolders() error { return nil }

// isStore reports whether the output at path is a chunked store.
func (s *Session) isStore(string) bool { return false }

// writeStore writes a target that isStore.
func (s *Session) writeStore(context.Context, Target) error { return errors.ErrUnsupported }

// upload puts a whole file in a bucket.
func (s *Session) upload(context.Context, string, io.ReaderAt, int64) error {
	return errors.ErrUnsupported
}

// removeRemote removes a file from a bucket, if it is there.
func (s *Session) removeRemote(context.Context, string) error { return errors.ErrUnsupported }
