package main

import (
	"context"
	"os"
	"strings"
)

func init() { handle("environment", setEnvironment) }

type environmentRequest struct {
	Variables map[string]string
}

// setEnvironment makes Go see what Python's os.environ holds. The runtime copied the environment
// when the process began, and so misses credentials and settings that a script has made since.
func setEnvironment(_ context.Context, r environmentRequest) (any, error) {
	// Package syscall keeps a copy, but also calls the C library, which other threads may be reading.
	// So only what differs is changed.
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if _, kept := r.Variables[name]; !kept && isSetting(name) {
			if err := os.Unsetenv(name); err != nil {
				return nil, err
			}
		}
	}
	for name, value := range r.Variables {
		if os.Getenv(name) != value && isSetting(name) {
			if err := os.Setenv(name, value); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

// isSetting reports whether tlc, or a library under it, reads a variable.
func isSetting(name string) bool {
	name = strings.ToUpper(name)
	for _, prefix := range []string{"TLC_", "AWS_", "SSL_CERT_", "TMPDIR", "HOME"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return strings.HasSuffix(name, "_PROXY")
}
