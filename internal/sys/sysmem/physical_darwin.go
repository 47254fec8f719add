package sysmem

import "golang.org/x/sys/unix"

func physical() uint64 {
	size, _ := unix.SysctlUint64("hw.memsize") // 0 on failure
	return size
}
