//go:build (!amd64 && !arm64) || purego

package kernel

func nativeTables() map[Set]*table { return nil }
