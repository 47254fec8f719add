package x86

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapExecutable(code []byte) ([]byte, error) {
	size := uintptr(len(code))
	address, err := windows.VirtualAlloc(0, size, windows.MEM_COMMIT|windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	pages := unsafe.Slice((*byte)(unsafe.Add(nil, address)), len(code))
	copy(pages, code)
	if err := windows.VirtualProtect(address, size, windows.PAGE_EXECUTE_READ, new(uint32)); err != nil {
		return nil, errors.Join(err, unmap(pages))
	}
	return pages, nil
}

func unmap(pages []byte) error {
	return windows.VirtualFree(uintptr(unsafe.Pointer(&pages[0])), 0, windows.MEM_RELEASE)
}
