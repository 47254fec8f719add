//go:build !linux

package safefile

import (
	"errors"
	"io/fs"
	"os"
)

func openUnnamed(string, string, fs.FileMode) (*os.File, error) { return nil, errors.ErrUnsupported }

func link(*os.File, string) error { return errors.ErrUnsupported }

func allocate(*os.File, int64) error { return nil }

func exchange(string, string) error { return errors.ErrUnsupported }

func isMountPoint(destination) bool { return false }
