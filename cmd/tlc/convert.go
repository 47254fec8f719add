package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/filejob"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe"
)

type convertCommand struct {
	Args   []string `arg:"" name:"[recipe] source" help:"A recipe, if there is one; then a file, an index or a model's folder."`
	Output string   `short:"o" placeholder:"TARGET" help:"A file, a store, or a folder (one that exists, or a path that ends in /)."`
	Set    []string `sep:"none" placeholder:"NAME=N" help:"Give a param a value."`
	Assume []string `sep:"none" placeholder:"CONDITION" help:"A condition on params and sizes, which is checked in each rule that has them."`
	configFlag
	ShardSize fileSize `placeholder:"SIZE" help:"For a folder, the most that a shard holds. The default is 5GB."`
	Strict    bool     `help:"Refuse a tensor that no statement matches."`
	jobFlags
}

func (convertCommand) Help() string {
	return `Without a recipe, only the format or the sharding changes. In a path, {} stands for the numbers of tensor-parallel ranks. A conversion that fails leaves the target as it was.

Examples:

	tlc convert pytorch_model.bin -o model.safetensors
	tlc convert model/ -o resharded/ --shard-size 2GB
	tlc convert examples/recipes/fuse-experts.tl mixtral/ -o fused/ --dry-run
	tlc convert examples/recipes/merge-ranks.tl 'consolidated.{}.pth' -o whole.safetensors`
}

func (c convertCommand) Run(ctx context.Context) error {
	r, source, err := c.operands()
	if err != nil {
		return err
	}
	if c.Output == "" && !c.DryRun {
		return errors.New("the target is missing: add -o FILE or -o FOLDER/")
	}
	return c.do(ctx, func(ctx context.Context, shared filejob.Options) error {
		options := forRecipe(shared)
		options.Config = c.Config
		options.Strict = c.Strict
		options.ShardSize = int64(c.ShardSize)
		return c.convert(ctx, r, source, c.Output, options)
	})
}

// operands returns the recipe, which may be nil, and the source.
func (c convertCommand) operands() (*recipe.Recipe, string, error) {
	first := c.Args[0]
	switch {
	case len(c.Args) > 2:
		return nil, "", fmt.Errorf("unexpected argument %s; convert takes one source, and reads shards through their index or folder, and ranks through {}", c.Args[2])
	case len(c.Args) == 2:
		r, err := loadRecipe(first, c.Set, c.Assume)
		return r, c.Args[1], err
	case strings.HasSuffix(first, ".tl"):
		return nil, "", errors.New("the source is missing: name a file, an index or a model's folder after the recipe")
	case len(c.Set) > 0 || len(c.Assume) > 0:
		return nil, "", errors.New("--set and --assume need a recipe")
	}
	return nil, first, nil
}

// convert writes a checkpoint, or under --dry-run lists it.
func (f jobFlags) convert(ctx context.Context, r *recipe.Recipe, source, target string, options recipe.Options) error {
	if !f.DryRun {
		return recipe.Convert(ctx, r, source, target, options)
	}
	var store *filejob.StoreSummary
	if f.JSON {
		options.Store.Explain = func(s *filejob.StoreSummary) { store = s } // it joins the listing's one object
	}
	listing, err := recipe.Preview(ctx, r, source, target, options)
	if err != nil {
		return err
	}
	if f.JSON {
		return printJSON(struct {
			*recipe.Listing
			*filejob.StoreSummary
		}{listing, store})
	}
	return printListing(listing)
}

// printAs prints a report as JSON, or as its text.
func printAs(asJSON bool, report any) error {
	if asJSON {
		return printJSON(report)
	}
	_, err := fmt.Println(report)
	return err
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printListing(listing *recipe.Listing) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, t := range listing.Tensors {
		sources := make([]string, len(t.Sources))
		for n, name := range t.Sources {
			sources[n] = catalog.Printable(name)
		}
		fmt.Fprintf(table, "%s\t%s%s\t<- %s\n", catalog.Printable(t.Name), t.Type, ir.ShapeString(ir.Ints(t.Shape)), strings.Join(sources, ", "))
	}
	for _, name := range listing.Dropped {
		fmt.Fprintln(table, "dropped:", catalog.Printable(name))
	}
	return table.Flush()
}
