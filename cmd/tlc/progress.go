package main

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// longRun is how long a run lasts before it gets a progress bar.
const longRun = 500 * time.Millisecond

// A progress shows a bar on standard error, if that is a terminal and the run is long. It has no
// errors to report: a bar that cannot be drawn is no reason to stop.
type progress struct {
	mu     sync.Mutex
	hidden bool
	bar    *progressbar.ProgressBar
}

func newProgress(quiet bool) *progress {
	return &progress{hidden: quiet || !term.IsTerminal(int(os.Stderr.Fd()))}
}

func (p *progress) show(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hidden {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(lateWriter{time.Now().Add(longRun)}),
			progressbar.OptionShowBytes(true),
			progressbar.OptionUseIECUnits(true),
			progressbar.OptionShowCount(),
			progressbar.OptionSetPredictTime(true),
			progressbar.OptionSetWidth(20),
			progressbar.OptionThrottle(100*time.Millisecond),
		)
	}
	_ = p.bar.Set64(done)
}

// clear takes the bar away for good.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hidden = true; p.bar != nil {
		_ = p.bar.Clear()
	}
}

// A lateWriter drops what is written to standard error before a time. The bar runs unseen from the
// start, so that its rate is right when it appears.
type lateWriter struct{ from time.Time }

func (w lateWriter) Write(p []byte) (int, error) {
	if time.Now().Before(w.from) {
		return len(p), nil
	}
	return os.Stderr.Write(p)
}
