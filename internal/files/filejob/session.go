// Package filejob turns tensors in files into other tensors in files, so that a job that fails
// changes nothing.
//
// A front end ([Job] for a program and its operands, package recipe for a checkpoint) opens its
// inputs in a [Session], and lists the [Product]s that it wants: each is an output of a certified
// plan, or a plain copy. The session writes them to files, pipes, stores or model folders.
package filejob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tlc/tlc/internal/files/budget"
	"github.com/tlc/tlc/internal/files/catalog"
)

// A Session is a job under way: the files that it has open, and the outputs that it will commit together.
type Session struct {
	Options
	// Identity is the text of the program or recipe, and its settings. A job that others left
	// unfinished is taken up only if it has the same.
	Identity string

	limit budget.Limit

	files  catalog.Catalog
	inputs []*catalog.File
	// protected says what each path is that no output may replace.
	protected map[string]string
	// replaced holds the inputs whose shards may be written over, because all are replaced together.
	replaced   map[*catalog.File]bool
	converting bool // the products are a whole checkpoint, so what none of them reads is dropped
	changes    changes
	meter      meter

	syncing errgroup.Group // files that are on their way to the disk while the next are made
	copier  binder         // see planCopy
	warned  sync.Map
}

// maxSyncing bounds the finished files that are still open.
const maxSyncing = 8

// Do calls work, and gives the outputs their names if it succeeds. When ctx ends, Do discards the
// outputs and returns at once, although work may be left waiting for a pipe.
func Do(ctx context.Context, options Options, work func(*Session) error) error {
	if ctx == nil {
		return errors.New("the context is nil")
	}
	limit, err := budget.New(options.Threads, options.Memory)
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	s := newSession(options, limit)
	defer s.changes.abort(ctx)

	var decided atomic.Bool // whoever sets it chooses between the old files and the new
	result := make(chan error, 1)
	panicked := make(chan string, 1)
	go func() {
		defer func() {
			r := recover()
			if r != nil {
				panicked <- fmt.Sprintf("%v\n\n%s", r, debug.Stack())
			}
		}()
		err := s.perform(work)
		if err == nil && !decided.Swap(true) {
			err = s.changes.commit(ctx)
		}
		result <- err
	}()

	for stop := ctx.Done(); ; {
		select {
		case err := <-result:
			if err != nil && ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return err
		case message := <-panicked:
			panic(message) // here the outputs are discarded, and the caller may recover
		case <-stop:
			committing := decided.Swap(true)
			if !committing {
				return context.Cause(ctx)
			}
			stop = nil
		}
	}
}

func newSession(options Options, limit budget.Limit) *Session {
	s := &Session{Options: options.withListeners(), limit: limit, replaced: map[*catalog.File]bool{}}
	s.files.PipeRoom = limit.Room() / 2
	s.files.Anonymous = s.Store.Anonymous
	s.files.Note = s.Note
	s.files.Warn = s.Warn
	s.meter.report = s.Progress
	s.syncing.SetLimit(maxSyncing)
	if s.wave != nil {
		s.changes.local.SyncedFolder = s.wave.syncedFolder
	}
	return s
}

func (s *Session) perform(work func(*Session) error) error {
	err := work(s)
	// An input that changed is the cause of any error, and spoils a result that seems good.
	err = cmp.Or(s.files.Unchanged(), err)
	s.files.Close()
	if s.wave == nil {
		return cmp.Or(err, s.syncing.Wait())
	}
	s.wave.made()
	return cmp.Or(err, s.syncing.Wait(), s.wave.synced())
}

// Open lists a file, an index or a folder. No output may then lose what it holds.
func (s *Session) Open(ctx context.Context, path string) (*catalog.File, error) {
	file, err := s.files.Open(ctx, path)
	if err == nil && !slices.Contains(s.inputs, file) {
		s.inputs = append(s.inputs, file)
	}
	return file, err
}

// Protect refuses any output that would replace the file at path, which what describes: "the program".
func (s *Session) Protect(path, what string) {
	s.changes.local.Protect(path, what)
	if s.protected == nil {
		s.protected = map[string]string{}
	}
	s.protected[path] = what
}

// share returns the threads and the room of a pass that needs some bytes, beside the copies of pipes.
func (s *Session) share(need int64) (threads int, room int64) {
	piped := s.files.Piped()
	threads, room = s.limit.Share(need + piped)
	return threads, room - piped
}

// warnOnce gives a warning that each of many shards would repeat.
func (s *Session) warnOnce(message string) {
	_, given := s.warned.LoadOrStore(message, true)
	if !given {
		s.Warn(message)
	}
}

// A meter adds up the progress of all passes.
type meter struct {
	mu          sync.Mutex
	done, total int64
	report      func(done, total int64)
}

func (m *meter) expect(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.total += bytes
}

func (m *meter) advance(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += bytes
	m.report(m.done, m.total)
}
