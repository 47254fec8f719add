package main

import (
	"fmt"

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

// hooks make each shell ask tlc itself for completions, with the line so far in COMP_LINE.
var hooks = map[string]string{
	"bash": "complete -o default -C tlc tlc",
	"zsh":  "(( $+functions[compdef] )) || { autoload -U compinit && compinit }\nautoload -U bashcompinit && bashcompinit\ncomplete -o default -C tlc tlc",
	"fish": "complete -c tlc -f -a '(env COMP_LINE=(commandline -cp) tlc)'",
}

func (c completionCommand) Run() error {
	_, err := fmt.Println(hooks[c.Shell])
	return err
}

// answerShell prints completions and exits, if a shell started tlc to ask for them.
func answerShell(parser *kong.Kong) {
	kongplete.Complete(parser, kongplete.WithPredictor("file", complete.PredictFiles("*")))
}
