package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/tlc/tlc/internal/files/filejob"
)

// storeFlags belong to the commands that can write a chunked store.
type storeFlags struct {
	Chunks     sizesFlag `group:"Stores" placeholder:"SIZES" help:"The chunks of a store, as in 240,32,32 or time=-1,lat=32, where -1 is a whole axis."`
	Shards     sizesFlag `group:"Stores" placeholder:"SIZES" help:"Keep the chunks in shards of these sizes, one file for each."`
	Compressor string    `group:"Stores" placeholder:"NAME" help:"zstd, blosc, gzip or none, with a level if you like: zstd:3. The default is the source's, or zstd."`
	ZarrFormat int       `group:"Stores" placeholder:"2|3" help:"The version of Zarr. The default is the source's, or 3."`
	Temp       string    `group:"Stores" placeholder:"PATH" help:"The folder for an intermediate store. The default is the one that holds the target."`
	Part       partFlag  `group:"Stores" placeholder:"I/N" help:"Do share I, from 0, of N shares of the job, which independent processes run."`
	Stage      *int      `group:"Stores" placeholder:"N" help:"Do only this stage, from 1, of those that --dry-run shows."`
	Anonymous  bool      `group:"Stores" help:"Do not sign requests to S3."`
}

// options returns what the flags ask for. The plan of a dry run is given to explain.
func (f storeFlags) options(explain func(*filejob.StoreSummary)) (filejob.StoreOptions, error) {
	o := filejob.StoreOptions{
		Chunks: string(f.Chunks), Shards: string(f.Shards), Compressor: f.Compressor, Version: f.ZarrFormat, Temp: f.Temp,
		Part: f.Part.index, Parts: f.Part.count, Anonymous: f.Anonymous, Explain: explain,
	}
	if f.Stage != nil && *f.Stage < 1 {
		return o, errors.New("--stage counts from 1")
	}
	if f.Stage != nil {
		o.Stage = *f.Stage
	}
	return o, nil
}

// A sizesFlag may start with -1, which would otherwise be taken for a flag.
type sizesFlag string

func (s *sizesFlag) Decode(ctx *kong.DecodeContext) error {
	text, ok := ctx.Scan.Pop().Value.(string)
	if !ok || text == "" || strings.HasPrefix(text, "--") {
		return errors.New("write sizes such as 240,32,32 or time=-1,lat=32")
	}
	*s = sizesFlag(text)
	return nil
}

// A partFlag has the count 0 if none was given.
type partFlag struct{ index, count int }

func (p *partFlag) UnmarshalText(text []byte) error {
	before, after, _ := strings.Cut(string(text), "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	if indexErr != nil || countErr != nil || index < 0 || index >= count {
		return fmt.Errorf("%q is not I/N, where I is from 0 to N-1, as in 3/16", text)
	}
	*p = partFlag{index, count}
	return nil
}

// printStores prints the plans of a dry run.
func printStores(stores []*filejob.StoreSummary, asJSON bool) error {
	for _, store := range stores {
		var err error
		if asJSON {
			err = printJSON(store)
		} else {
			_, err = fmt.Print(store)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
