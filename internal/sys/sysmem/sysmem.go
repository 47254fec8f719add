// Package sysmem tells how much memory the machine has, and how much of it this process may use.
package sysmem

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// Total returns the bytes of physical memory, or 0 if the system does not say.
func Total() uint64 { return physical() }

// Allowed returns Total, or the limit of the process's control group if that is lower.
func Allowed() uint64 { return lowest(Total(), cgroupLimit(os.DirFS("/"))) }

// cgroupLimit returns the lowest memory limit of the process's Linux control groups and their
// ancestors, or 0 if they have none.
func cgroupLimit(root fs.FS) uint64 {
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup") // other systems lack the file
	var limit uint64
	for line := range strings.Lines(string(memberships)) {
		// A line is "ID:CONTROLLERS:GROUP". Version 2 has one hierarchy, which names no controllers.
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		switch {
		case len(fields) < 3:
		case fields[1] == "":
			limit = lowest(limit, limitAbove(root, "sys/fs/cgroup", fields[2], "memory.max"))
		case fields[1] == "memory":
			limit = lowest(limit, limitAbove(root, "sys/fs/cgroup/memory", fields[2], "memory.limit_in_bytes"))
		}
	}
	return limit
}

// limitAbove returns the lowest number in the files of one name, from a group up to the top of its
// hierarchy. A container may see only the top, and a group with no limit has "max".
func limitAbove(root fs.FS, mount, group, name string) uint64 {
	var limit uint64
	for group = path.Join("/", group); ; group = path.Dir(group) {
		text, _ := fs.ReadFile(root, path.Join(mount, group, name))
		if number, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
			limit = lowest(limit, number)
		}
		if group == "/" {
			return limit
		}
	}
}

// lowest returns the lower of two limits, of which 0 is none.
func lowest(a, b uint64) uint64 {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
