package main

// storeFlags belong to the commands that can write a chunked store.
type storeFlags struct{}
