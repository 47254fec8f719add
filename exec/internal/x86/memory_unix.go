//go:build unix

package x86

import (
	"errors"

	"golang.org/x/sys/unix"
)

func mapExecutable(code []byte) ([]byte, error) {
	pages, err := unix.Mmap(-1, 0, len(code), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	copy(pages, code)
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return nil, errors.Join(err, unmap(pages))
	}
	return pages, nil
}

func unmap(pages []byte) error { return unix.Munmap(pages) }
