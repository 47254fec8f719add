package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

const (
	longRun = 500 * time.Millisecond // a run that ends sooner shows no bar
	redraw  = 200 * time.Millisecond
	// barCells keeps the whole line within 80 columns.
	barCells = 24
	// eraseLine returns to the first column, and blanks the line.
	eraseLine = "\r\x1b[K"
)

// A progress shows a bar on standard error, if that is a terminal and the run is long.
type progress struct {
	mu            sync.Mutex
	hidden, drawn bool
	start, due    time.Time
}

func newProgress(quiet bool) *progress {
	return &progress{hidden: quiet || !term.IsTerminal(int(os.Stderr.Fd()))}
}

func (p *progress) show(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.start.IsZero() {
		p.start = now
		p.due = now.Add(longRun)
	}
	if p.hidden || now.Before(p.due) || done == 0 {
		return
	}
	fmt.Fprint(os.Stderr, eraseLine, barLine(done, max(total, done), now.Sub(p.start)))
	p.drawn = true
	p.due = now.Add(redraw)
}

func barLine(done, total int64, elapsed time.Duration) string {
	share := float64(done) / float64(total)
	rate := float64(done) / elapsed.Seconds()
	left := time.Duration(float64(total-done)/rate) * time.Second
	bar := strings.Repeat("=", int(share*barCells))
	return fmt.Sprintf("%s / %s [%-*s] %.0f%% %s/s ETA %v",
		humanize.IBytes(uint64(done)), humanize.IBytes(uint64(total)), barCells, bar, 100*share, humanize.IBytes(uint64(rate)), left)
}

// above returns a function that prints a message as say does, on a line that the bar has left.
func (p *progress) above(say func(string)) func(string) {
	return func(message string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.erase()
		say(message)
	}
}

// clear takes the bar away for good.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.hidden = true
}

func (p *progress) erase() {
	if p.drawn {
		fmt.Fprint(os.Stderr, eraseLine)
		p.drawn = false
	}
}
