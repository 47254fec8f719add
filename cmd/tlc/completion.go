package main

import (
	"os"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return `Add the line for your shell to its start-up file:

	source <(tlc completion bash)
	source <(tlc completion zsh)
	tlc completion fish | source`
}

func (c completionCommand) Run(parsed *kong.Context) error {
	// The library prints the script for the shell that this variable names.
	if err := os.Setenv("SHELL", c.Shell); err != nil {
		return err
	}
	return new(kongplete.InstallCompletions).BeforeApply(parsed)
}

// answerShell prints completions and exits, if a shell started tlc to ask for them.
func answerShell(parser *kong.Kong) {
	kongplete.Complete(parser, kongplete.WithPredictor("file", complete.PredictFiles("*")))
}
