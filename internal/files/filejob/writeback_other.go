//go:build !linux

package filejob

import "os"

func startWriteback(*os.File, int64, int64) {}
