package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/recipe"
)

// configFlag belongs to the commands that take a recipe.
type configFlag struct {
	Config string `placeholder:"FILE" help:"For a recipe, the JSON file that config(…) asks, in place of the source's."`
}

// isRecipe reports whether a command's first operand is a recipe, where a program could stand.
func isRecipe(args []string) bool { return len(args) > 0 && recipe.InFile(args[0]) }

// loadRecipe parses a recipe, and gives it the values of --set and the conditions of --assume.
func loadRecipe(path string, settings, conditions []string) (*recipe.Recipe, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() || catalog.IsWeights(path) {
		return nil, fmt.Errorf("%s holds tensors, but the recipe comes first, and the target after -o", path)
	}
	r, err := recipe.ParseFile(path)
	if err != nil {
		return nil, err
	}
	for _, setting := range settings {
		name, number, _ := strings.Cut(setting, "=")
		value, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("--set %s: write NAME=N, with a whole number that fits 64 bits", setting)
		}
		r, err = r.Set(strings.TrimSpace(name), value)
		if err != nil {
			return nil, fmt.Errorf("--set %s: %w", setting, err)
		}
	}
	for _, condition := range conditions {
		r, err = r.Assume(condition)
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

// onlyFlags refuses the flags that a command takes for a program, but not for a recipe.
func onlyFlags(parsed *kong.Context, allowed ...string) error {
	for _, word := range parsed.Path {
		if word.Flag != nil && !slices.Contains(allowed, word.Flag.Name) {
			return fmt.Errorf("--%s is for a program, and cannot go with a recipe", word.Flag.Name)
		}
	}
	return nil
}

// compileRecipe is tlc compile RECIPE.
func (c compileCommand) compileRecipe(ctx context.Context, parsed *kong.Context, config string) error {
	if err := onlyFlags(parsed, "set", "assume", "config", "json"); err != nil {
		return err
	}
	if len(c.Args) > 1 {
		return fmt.Errorf("unexpected argument %s; to try a recipe on a checkpoint, use tlc convert --dry-run", c.Args[1])
	}
	r, err := loadRecipe(c.Args[0], c.Set, c.Assume)
	if err != nil {
		return err
	}
	report, err := r.Compile(ctx, config)
	if err != nil {
		return err
	}
	if err := printAs(c.JSON, report); err != nil {
		return err
	}
	return verdictStatus(&tlc.Report{Status: report.Status})
}

// invertRecipe is tlc invert RECIPE SOURCE.
func (c invertCommand) invertRecipe(ctx context.Context, parsed *kong.Context, config string) error {
	if err := onlyFlags(parsed, "set", "assume", "config"); err != nil {
		return err
	}
	if len(c.Args) != 2 {
		return errors.New("a recipe is inverted for the checkpoint that it applies to: tlc invert RECIPE SOURCE")
	}
	r, err := loadRecipe(c.Args[0], c.Set, c.Assume)
	if err != nil {
		return err
	}
	inverse, err := r.Invert(ctx, c.Args[1], recipe.Options{Config: config, Note: note, Warn: warn})
	if err != nil {
		return err
	}
	if _, err := fmt.Print(inverse); err != nil {
		return err
	}
	note(fmt.Sprintf("checked on the headers of %s: the round trip restores every name, shape and element", c.Args[1]))
	return nil
}
