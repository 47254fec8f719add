package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
	"unsafe"

	"github.com/tlc/tlc"
)

// An answerer takes a request's JSON, and the addresses of the arrays that came with it.
type answerer func(ctx context.Context, request []byte, memory []unsafe.Pointer) (any, error)

// A handler answers the requests of one name.
type handler struct {
	answer answerer
	// writes says that it changes files or the caller's memory, so whoever stops it must wait for its end.
	writes bool
	// isBrief says that it mostly takes less time than waking another thread would add.
	isBrief bool
}

var handlers = map[string]handler{}

// handle registers a request that may write files.
func handle[Request any](name string, answer func(context.Context, Request) (any, error)) {
	handlers[name] = handler{answer: decoding(answer), writes: true}
}

// handleQuery registers a request that only computes its reply.
func handleQuery[Request any](name string, answer func(context.Context, Request) (any, error)) {
	handlers[name] = handler{answer: decoding(answer)}
}

// handleBrief registers a query that can be asked twice, and stops soon after its context does.
func handleBrief[Request any](name string, answer func(context.Context, Request) (any, error)) {
	handlers[name] = handler{answer: decoding(answer), isBrief: true}
}

func decoding[Request any](answer func(context.Context, Request) (any, error)) answerer {
	return func(ctx context.Context, text []byte, _ []unsafe.Pointer) (any, error) {
		var request Request
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil {
			return nil, fmt.Errorf("bad argument: %w", err)
		}
		return answer(ctx, request)
	}
}

// A reply has a result or an error. A refuted claim has its counterexample too.
type reply struct {
	Result         any                 `json:"result"`
	Error          string              `json:"error,omitempty"`
	Counterexample *tlc.Counterexample `json:"counterexample,omitempty"`
}

// A refutation is the error for a report that has a counterexample.
type refutation struct{ report *tlc.Report }

func (r *refutation) Error() string { return r.report.String() }

// A task is a request that is being answered.
type task struct {
	writes bool
	cancel context.CancelFunc
	reply  chan []byte
}

// briefTime is how long a brief request may keep the caller's thread from looking at signals.
const briefTime = 20 * time.Millisecond

// start answers a brief request at once if it can. Otherwise it begins again on a goroutine.
func start(name string, request []byte, memory []unsafe.Pointer) *task {
	ctx, cancel := context.WithCancel(context.Background())
	t := &task{writes: handlers[name].writes, cancel: cancel, reply: make(chan []byte, 1)}
	if handlers[name].isBrief {
		brief, release := context.WithTimeout(context.Background(), briefTime)
		defer release()
		result, err := answer(brief, name, request, memory)
		if err == nil || brief.Err() == nil {
			t.reply <- encodeReply(result, err)
			return t
		}
	}
	go func() {
		defer cancel()
		t.reply <- encodeReply(answer(ctx, name, request, memory))
	}()
	return t
}

func (t *task) wait(patience time.Duration) (reply []byte, done bool) {
	if len(t.reply) > 0 {
		return <-t.reply, true
	}
	select {
	case reply := <-t.reply:
		return reply, true
	case <-time.After(patience):
		return nil, false
	}
}

func (t *task) stop() {
	t.cancel()
	if t.writes {
		<-t.reply
	}
}

// answer turns a panic into an error, since it would end the interpreter.
func answer(ctx context.Context, name string, request []byte, memory []unsafe.Pointer) (result any, err error) {
	debug.SetPanicOnFault(true)
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in tlc: %v\n%s", cause, debug.Stack())
		}
	}()
	h, known := handlers[name]
	if !known {
		return nil, fmt.Errorf("there is no request %q", name)
	}
	return h.answer(ctx, request, memory)
}

func encodeReply(result any, err error) []byte {
	r := reply{Result: result}
	if err != nil {
		r = reply{Error: err.Error()}
	}
	if refuted, ok := errors.AsType[*tlc.ClaimError](err); ok {
		r.Counterexample = refuted.Claim.Counterexample
	}
	if refuted, ok := errors.AsType[*refutation](err); ok {
		r.Counterexample = refuted.report.Counterexample
	}
	text, err := json.Marshal(r)
	if err != nil {
		return encodeReply(nil, err)
	}
	return text
}
