package main

import (
	"os"
	"sync"
	"time"

	"github.com/cheggaaa/pb/v3"
	"golang.org/x/term"
)

const (
	longRun = 500 * time.Millisecond // a run that ends sooner shows no bar
	redraw  = 200 * time.Millisecond

	layout pb.ProgressBarTemplate = `{{counters .}} {{bar .}} {{percent . "%.0f%%"}} {{speed . "%s/s" ""}} {{rtime . "ETA %s"}}`
)

// A progress shows a bar on standard error, if that is a terminal and the run is long.
type progress struct {
	mu            sync.Mutex
	hidden, drawn bool
	bar           *pb.ProgressBar
	due           time.Time
}

func newProgress(quiet bool) *progress {
	return &progress{hidden: quiet || !term.IsTerminal(int(os.Stderr.Fd()))}
}

func (p *progress) show(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.hidden:
	case p.bar == nil:
		p.bar = layout.New(0).SetTotal(total).SetCurrent(done).SetMaxWidth(100)
		p.bar.Set(pb.Static, true).Set(pb.Bytes, true).Set(pb.CleanOnFinish, true).Start()
		_ = p.bar.String() // the rate counts from the first rendering
		p.due = time.Now().Add(longRun)
	case time.Now().After(p.due):
		p.bar.SetCurrent(done).Write()
		p.drawn, p.due = true, time.Now().Add(redraw)
	}
}

// clear takes the bar away for good.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hidden = true; p.drawn {
		p.bar.Finish().Write()
	}
}
