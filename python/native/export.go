package main

/*
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
*/
import "C"

import (
	"runtime/cgo"
	"slices"
	"time"
	"unsafe"
)

// tlc_run runs a plan on the caller's thread, and reports whether that worked. After a failure, a
// "run" request gives the reason.
//
//export tlc_run
func tlc_run(plan C.int64_t, memory *unsafe.Pointer, count C.size_t) C.bool {
	return C.bool(runQuietly(int64(plan), unsafe.Slice(memory, count)))
}

// tlc_start begins a request. The task that it returns ends with tlc_cancel, or with a reply from tlc_wait.
//
//export tlc_start
func tlc_start(name, request *C.char, memory *unsafe.Pointer, count C.size_t) C.uintptr_t {
	started := start(C.GoString(name), []byte(C.GoString(request)), slices.Clone(unsafe.Slice(memory, count)))
	return C.uintptr_t(cgo.NewHandle(started))
}

// tlc_wait returns a task's reply, which the caller frees, or NULL if there is none yet.
//
//export tlc_wait
func tlc_wait(handle C.uintptr_t, milliseconds C.int) *C.char {
	reply, done := cgo.Handle(handle).Value().(*task).wait(time.Duration(milliseconds) * time.Millisecond)
	if !done {
		return nil
	}
	cgo.Handle(handle).Delete()
	return C.CString(string(reply))
}

// tlc_cancel stops a task. When it returns, the task touches neither files nor the caller's memory.
//
//export tlc_cancel
func tlc_cancel(handle C.uintptr_t) {
	cgo.Handle(handle).Value().(*task).stop()
	cgo.Handle(handle).Delete()
}
