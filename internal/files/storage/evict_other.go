//go:build !linux

package storage

import "os"

func evict(*os.File) {}
