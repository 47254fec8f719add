package sysmem

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func physical() uint64 {
	var kilobytes uint64 // stays 0 on failure
	installed := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetPhysicallyInstalledSystemMemory")
	_, _, _ = installed.Call(uintptr(unsafe.Pointer(&kilobytes)))
	return kilobytes << 10
}
