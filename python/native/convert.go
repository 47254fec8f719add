package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/tlc/tlc/recipe"
)

func init() { handle("convert", convert) }

// Paths are bytes, since they need not be UTF-8. Sizes are as the command takes them, or empty.
type convertRequest struct {
	Source, Target, Config []byte
	RecipeName             string
	Recipe                 []byte // its text, or nil
	Params                 map[string]int64
	ShardSize, Memory      string
	Strict, Overwrite      bool
	DryRun                 bool
	Threads                int
	Store                  recipe.StoreOptions
}

type convertReply struct {
	Listing  *recipe.Listing `json:"listing"`
	Notes    []string        `json:"notes"`
	Warnings []string        `json:"warnings"`
}

func convert(ctx context.Context, r convertRequest) (any, error) {
	rules, err := r.recipe()
	if err != nil {
		return nil, err
	}
	options := recipe.Options{Config: string(r.Config), Strict: r.Strict, Overwrite: r.Overwrite, Threads: r.Threads, Store: r.Store}
	options.ShardSize, err = byteCount(r.ShardSize)
	if err != nil {
		return nil, fmt.Errorf("shard_size: %w", err)
	}
	options.Memory, err = byteCount(r.Memory)
	if err != nil {
		return nil, fmt.Errorf("memory: %w", err)
	}

	// Messages may come from any goroutine.
	result := &convertReply{Notes: []string{}, Warnings: []string{}}
	var lock sync.Mutex
	appendTo := func(messages *[]string) func(string) {
		return func(message string) {
			lock.Lock()
			defer lock.Unlock()
			*messages = append(*messages, message)
		}
	}
	options.Note = appendTo(&result.Notes)
	options.Warn = appendTo(&result.Warnings)

	if r.DryRun {
		result.Listing, err = recipe.Preview(ctx, rules, string(r.Source), string(r.Target), options)
		return result, err
	}
	return result, recipe.Convert(ctx, rules, string(r.Source), string(r.Target), options)
}

func (r convertRequest) recipe() (*recipe.Recipe, error) {
	if r.Recipe == nil && len(r.Params) == 0 {
		return nil, nil
	}
	if r.Recipe == nil {
		return nil, fmt.Errorf("there is no recipe to take %v", slices.Sorted(maps.Keys(r.Params)))
	}
	rules, err := recipe.Parse(r.RecipeName, string(r.Recipe))
	for _, name := range slices.Sorted(maps.Keys(r.Params)) {
		if err != nil {
			break
		}
		rules, err = rules.Set(name, r.Params[name])
	}
	return rules, err
}

// byteCount reads a size such as "5GB". It is 0 for no text.
func byteCount(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	count, err := humanize.ParseBytes(text)
	if err != nil || count == 0 || count > math.MaxInt64 {
		return 0, fmt.Errorf(`%q is not a size such as "512MiB"`, text)
	}
	return int64(count), nil
}
