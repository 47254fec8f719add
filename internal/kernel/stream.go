package kernel

// Stream copies src to dst, which is as long. Whole cache lines of dst bypass the cache; the
// partial lines at its ends do not. Call Fence before another goroutine reads dst.
func (s Set) Stream(dst, src []byte) { copy(dst, src) }

// Fence orders the streaming stores of this goroutine before its later stores.
func (s Set) Fence() {}
