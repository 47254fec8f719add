// Command native is the Go half of the Python package. It is built with -buildmode=c-shared, and
// loaded by bridge.c.
//
// Python sends it named requests in JSON, which run on goroutines of their own so that the caller
// can watch for signals. A small plan is run by a direct call. A request carries all that it
// needs but for a plan, so programs survive pickling and forks as plain Python data.
//
// Only export.go needs cgo. Without it the package still builds, and exports nothing.
package main

func main() {}
