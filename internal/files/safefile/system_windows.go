package safefile

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

func writable(string) bool { return true }

func lock(*os.File) {}

// copyRights gives file the ACL of the old file at path, and reports whether it could.
func copyRights(file *os.File, path string, _ fs.FileInfo) bool {
	old, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return false
	}
	acl, _, aclErr := old.DACL()
	control, _, controlErr := old.Control()
	if aclErr != nil || controlErr != nil {
		return false
	}

	// A protected list takes no entries from its folder.
	var what windows.SECURITY_INFORMATION = windows.DACL_SECURITY_INFORMATION
	if control&windows.SE_DACL_PROTECTED != 0 {
		what |= windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetNamedSecurityInfo(file.Name(), windows.SE_FILE_OBJECT, what, nil, nil, acl, nil) == nil
}

// freeSpace is not needed: setting a file's length claims its blocks, or fails at once.
func freeSpace(*os.File) (bytes uint64, known bool) { return 0, false }
