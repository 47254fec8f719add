package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/filejob"
	"github.com/tlc/tlc/recipe"
)

type runCommand struct {
	Args   []string `arg:"" optional:"" name:"program-and-files" help:"PROGRAM, then [NAME=]FILE[:TENSOR] for each input."`
	Output []string `short:"o" sep:"none" placeholder:"[NAME=]FILE" help:"The file for an output, or one archive for all."`
	programFlags
	Shape []string `sep:"none" placeholder:"[NAME=]TYPE[2,3]" help:"The type and shape of a .raw input, unless the program declares them."`
	Each  []string `sep:"none" placeholder:"GLOB" help:"Apply the program to each tensor of an archive whose name matches, and copy the others."`
	Batch string   `placeholder:"GLOB" help:"Run the program on each file that matches. The results go to the folder -o, under the same names."`
	jobFlags
}

func (runCommand) Help() string {
	return `A file's extension gives its format; - is a .npy on standard input or output. Unnamed files go with inputs and outputs in order of declaration. A run that fails leaves existing files as they were.

Examples:

	tlc run -e 'permute(2, 0, 1)' image.npy -o planes.npy
	tlc run split.tl qkv=model.safetensors:attn.weight --set heads=12 -o parts.npz
	tlc run -e 'cast(bf16)' model.safetensors --each '*' -o small.safetensors
	tlc run -e 'flip(0)' --batch 'scans/*.npy' -o flipped/
	zcat big.npy.gz | tlc run -e 'permute()' - -o big.npy --memory 512MiB`
}

func (c runCommand) Run(ctx context.Context) error {
	if len(c.Steps) == 0 && isRecipe(c.Args) {
		return fmt.Errorf("%s is a recipe; apply it with tlc convert %[1]s SOURCE -o TARGET", c.Args[0])
	}
	program, inputs, err := c.load(c.Args)
	if err != nil {
		return err
	}
	return c.do(ctx, func(ctx context.Context, options filejob.Options) error {
		switch {
		case c.Batch != "":
			return c.runBatch(ctx, program, inputs, options)
		case len(c.Each) > 0:
			return c.runEach(ctx, program, inputs, options)
		}
		return filejob.Job{Program: program, Inputs: inputs, Outputs: c.Output, Shapes: c.Shape, Options: options}.Run(ctx)
	})
}

func (c runCommand) runEach(ctx context.Context, program *tlc.Program, inputs []string, options filejob.Options) error {
	job, err := c.eachJob(program)
	if err != nil {
		return err
	}
	from := wholeFile(program.Inputs()[0], inputs)
	if from == "" {
		return errors.New("--each reads one whole archive, index or model folder")
	}
	to := wholeFile(program.Outputs()[0], c.Output)
	if to == "" {
		return errors.New("--each writes one whole archive or model folder: give -o FILE.safetensors, -o FILE.npz or -o FOLDER/")
	}
	return job(ctx, from, to, options)
}

// eachJob returns the conversion that --each stands for.
func (c runCommand) eachJob(program *tlc.Program) (filejob.FileJob, error) {
	if len(c.Shape) > 0 {
		return nil, errors.New("--shape is for .raw files, and --each for archives")
	}
	r, err := recipe.Each(program, c.Each...)
	return func(ctx context.Context, from, to string, options filejob.Options) error {
		return c.convert(ctx, r, from, to, forRecipe(options))
	}, err
}

// wholeFile returns the path in the only operand, [NAME=]FILE, or "" if there is no such operand.
func wholeFile(name string, operands []string) string {
	if len(operands) != 1 {
		return ""
	}
	path, _, picks := catalog.CutTensor(strings.TrimPrefix(operands[0], name+"="))
	if picks {
		return ""
	}
	return path
}

func (c runCommand) runBatch(ctx context.Context, program *tlc.Program, inputs []string, options filejob.Options) error {
	if len(inputs) > 0 {
		return fmt.Errorf("unexpected argument %s; --batch names the inputs, with its pattern in quotes, as in --batch 'in/*.npy'", inputs[0])
	}
	if len(c.Output) != 1 || c.Output[0] == catalog.Standard || catalog.IsTensorFile(c.Output[0]) {
		return errors.New("--batch needs one -o, which is a folder; end its path with /")
	}
	var job filejob.FileJob
	var err error
	if len(c.Each) > 0 {
		job, err = c.eachJob(program)
	} else {
		job, err = filejob.Job{Program: program, Shapes: c.Shape}.ForEachFile()
	}
	if err != nil {
		return err
	}
	return filejob.Batch{Pattern: c.Batch, Folder: c.Output[0], Options: options}.Run(ctx, job)
}
