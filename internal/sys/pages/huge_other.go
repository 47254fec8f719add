//go:build !linux

package pages

// AdviseHuge does nothing: only Linux needs to be asked for huge pages.
func AdviseHuge([]byte) {}
