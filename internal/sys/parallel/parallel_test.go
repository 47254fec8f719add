package parallel

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/testkit/guard"
)

var crews = []int{0, 1, 2, 7}

func TestEachTaskRunsOnce(t *testing.T) {
	for _, workers := range crews {
		runs, busy := make([]int, 1000), make([]atomic.Bool, max(workers, 1))
		require.NoError(t, Do(t.Context(), workers, len(runs), func(worker, task int) error {
			if busy[worker].Swap(true) {
				return errors.New("two goroutines have one worker number")
			}
			defer busy[worker].Store(false)
			runs[task]++
			return nil
		}))
		for _, n := range runs {
			require.Equal(t, 1, n)
		}
	}
}

func TestErrorsAndCancellationStopTheWork(t *testing.T) {
	const endless = 1 << 30
	failure := errors.New("failure")
	for _, workers := range crews {
		require.ErrorIs(t, Do(t.Context(), workers, endless, func(_, task int) error {
			if task == 5 {
				return failure
			}
			return nil
		}), failure)

		ctx, cancel := context.WithCancel(t.Context())
		require.ErrorIs(t, Do(ctx, workers, endless, func(_, _ int) error { cancel(); return nil }), context.Canceled)
		cancel()
	}
}

func TestPanicsReachTheCaller(t *testing.T) {
	for _, workers := range crews {
		require.PanicsWithValue(t, "bug", func() {
			_ = Do(t.Context(), workers, 100, func(_, _ int) error { panic("bug") })
		})
	}
}

func TestFaultsBecomeErrors(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no guard pages")
	}
	beyond := unsafe.Add(unsafe.Pointer(&guard.Bytes(t, 1)[0]), 1)
	for _, workers := range crews {
		var fault *FaultError
		require.ErrorAs(t, Do(t.Context(), workers, 100, func(_, _ int) error { *(*byte)(beyond) = 1; return nil }), &fault)
		require.Equal(t, uintptr(beyond), fault.Addr)
	}
}
