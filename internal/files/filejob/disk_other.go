//go:build !linux

package filejob

import "os"

func startWriteback(*os.File, int64, int64) {}

const syncsFileSystems = false

func syncFileSystem(string) error { return nil }
