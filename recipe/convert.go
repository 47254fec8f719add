package recipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/filejob"
	"github.com/tlc/tlc/tensor/gguf"
)

// StoreOptions say how a chunked store is written, and which share of a job this process does.
type StoreOptions = filejob.StoreOptions

// Options are the flags of tlc convert. The zero value gives the command's defaults, and says nothing.
type Options struct {
	Config    string // a JSON file for config(…), in place of the source's
	Strict    bool   // a tensor that no statement matches is an error
	ShardSize int64  // in bytes, for a target that is a folder; 0 means 5 GB
	Overwrite bool   // the target may be a store that exists, or a folder that is not empty
	Format    string // of a target that is a file, whatever its extension says
	Threads   int    // 0 means one for each processor
	Memory    int64  // in bytes; 0 means half of what the machine or its cgroup allows
	Store     StoreOptions

	// These may be nil, and may be called from any goroutine.
	Note, Warn func(message string)
	Progress   func(done, total int64) // in bytes of output
}

func (o Options) forFiles(dryRun bool) filejob.Options {
	return filejob.Options{
		Threads: o.Threads, Memory: o.Memory, Format: o.Format, Overwrite: o.Overwrite, DryRun: dryRun, Store: o.Store,
		Note: o.Note, Warn: o.Warn, Progress: o.Progress,
	}
}

// Convert applies a recipe to the checkpoint at source, and writes the result to target. A nil recipe
// changes only the format or the sharding. The paths are as for tlc convert. After an error the target is as it was.
func Convert(ctx context.Context, r *Recipe, source, target string, options Options) error {
	if target == "" {
		return errors.New("the target has no path")
	}
	return withConversion(ctx, r, source, options, false, func(c *conversion) error {
		if err := c.makeProducts(ctx); err != nil {
			return err
		}
		if err := c.runChecks(ctx); err != nil {
			return err
		}
		return c.write(ctx, target)
	})
}

// Preview lists what [Convert] would write, and finds every error that the headers show. The target may be "".
func Preview(ctx context.Context, r *Recipe, source, target string, options Options) (*Listing, error) {
	var listing *Listing
	err := withConversion(ctx, r, source, options, true, func(c *conversion) error {
		if err := c.makeProducts(ctx); err != nil {
			return err
		}
		listing = c.list()
		if target == "" {
			return nil
		}
		return c.write(ctx, target)
	})
	if err != nil {
		return nil, err
	}
	return listing, nil
}

// A conversion is a recipe that has been applied to the headers of an open checkpoint.
type conversion struct {
	*planner
	options  Options
	session  *filejob.Session
	opened   *filejob.Source
	composer *composer
	products []filejob.Product // for each final tensor
	sources  [][]string        // of each product, by their names in the source
}

// withConversion opens a checkpoint and plans a recipe, for the length of a call to use.
func withConversion(ctx context.Context, r *Recipe, source string, options Options, dryRun bool, use func(*conversion) error) error {
	if options.ShardSize < 0 {
		return errors.New("the shard size cannot be negative")
	}
	r = r.orEmpty()
	return filejob.Do(ctx, options.forFiles(dryRun), func(s *filejob.Session) error {
		opened, err := s.OpenSource(ctx, source)
		if err != nil {
			return err
		}
		c := &conversion{options: options, session: s, opened: opened, composer: newComposer(r)}
		tensors := each(opened.Tensors, func(p filejob.Product) item { return item{name: p.Name, value: storedAs(p)} })
		c.planner = newPlanner(r, source, tensors, c.sourceConfig(ctx), s.Warn)
		if err := c.run(ctx); err != nil {
			return err
		}
		s.Adopt(r.syntax.Source, c.identity())
		if options.Strict {
			if err := c.checkAllMatched(); err != nil {
				return err
			}
		}
		return use(c)
	})
}

// sourceConfig returns the config that the user names, or else the source's own.
func (c *conversion) sourceConfig(ctx context.Context) *config {
	first := c.opened.Files[0]
	switch {
	case c.options.Config != "":
		return namedConfig(c.options.Config)
	case keepsConfigInside(first):
		return metadataConfig(first.Label, first.Metadata)
	}
	return c.configBeside(ctx)
}

func (c *conversion) configBeside(ctx context.Context) *config {
	return configIn(c.opened.Folder, func(path string) ([]byte, error) { return c.session.ReadSmall(ctx, path, maxConfigBytes) })
}

// identity returns all that decides the result, but for the source's tensors.
func (c *conversion) identity() string {
	configs := each(c.scope.config.files, func(file *configFile) string { return string(file.text) })
	return fmt.Sprintf("%q %q %v %q", c.recipe, c.recipe.origin, c.recipe.settings, configs)
}

func (c *conversion) checkAllMatched() error {
	var unmatched []string
	for _, t := range c.tensors {
		if !t.matched {
			unmatched = append(unmatched, t.name)
		}
	}
	if len(unmatched) > 0 {
		return fmt.Errorf("with --strict, some statement must match each tensor, if only keep; none matches %s", listNames(unmatched))
	}
	return nil
}

func (c *conversion) makeProducts(ctx context.Context) error {
	for _, t := range c.tensors {
		product, o, err := c.composer.product(ctx, t)
		if err != nil {
			return err
		}
		c.products = append(c.products, product)
		c.sources = append(c.sources, sourcesOf(o, product.Pass))
	}
	return nil
}

// runChecks reads the data for what the headers cannot tell. Nothing has been written yet.
func (c *conversion) runChecks(ctx context.Context) error {
	noted := map[*boundRule]bool{}
	for _, check := range c.checks {
		if check.application == nil {
			if err := c.compareCopies(ctx, check); err != nil {
				return err
			}
			continue
		}

		if rule := check.application.rule; !noted[rule] {
			noted[rule] = true
			for _, note := range rule.undecided {
				c.session.Note(note)
			}
		}
		pass, err := c.composer.pass(ctx, outlineOf(allMembers, check.application))
		if err != nil {
			return err
		}
		if err := c.session.Settle(ctx, pass); err != nil {
			return err
		}
	}
	return nil
}

func (c *conversion) compareCopies(ctx context.Context, check check) error {
	products := make([]filejob.Product, len(check.copies))
	for n, t := range check.copies {
		var err error
		products[n], _, err = c.composer.product(ctx, t)
		if err != nil {
			return err
		}
	}
	odd, err := c.session.FirstUnlike(ctx, products...)
	if err != nil || odd < 0 {
		return err
	}
	return c.recipe.errorf(check.pos, "the copies must have the same bits, but %v differs from %v", check.copies[odd], check.copies[0])
}

func (c *conversion) write(ctx context.Context, target string) error {
	checkpoint := filejob.Checkpoint{Products: c.products, Source: c.opened, Metadata: c.opened.Files, ShardSize: c.options.ShardSize}
	isFolder := c.session.IsFolder(target)
	if !isFolder && c.options.Config != "" {
		c.session.Protect(c.options.Config, "the config")
	}

	var err error
	switch {
	case isFolder:
		checkpoint.Edited, err = c.editedConfig(ctx)
	case len(c.edits) == 0:
	case keepsConfigInside(c.opened.Files[0]):
		checkpoint.Metadata, err = c.editedMetadata()
	default:
		c.warn(fmt.Sprintf("%s is not a model's folder, so it has no config for the recipe to edit", target))
	}
	if err != nil {
		return err
	}
	return c.session.WriteCheckpoint(ctx, target, checkpoint)
}

// keepsConfigInside reports whether a file's metadata is its config.
func keepsConfigInside(file *catalog.File) bool { return file.Format == gguf.Format{} }
