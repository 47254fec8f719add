//go:build !unix && !windows

package x86

import "errors"

func mapExecutable([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmap([]byte) error { return nil }
