package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// inKongsOrder lets flags stand anywhere. Kong wants the command first, and its operands together.
func inKongsOrder(root *kong.Node, args []string) []string {
	valued := flagsWithValues(root)
	var flags, operands []string
	for len(args) > 0 && args[0] != "--" {
		if args[0] == "-" || !strings.HasPrefix(args[0], "-") {
			operands = append(operands, args[0])
			args = args[1:]
			continue
		}
		words := 1
		if valued[lastFlag(args[0], valued)] {
			words = min(2, len(args))
		}
		flags = append(flags, args[:words]...)
		args = args[words:]
	}

	// What is left of args starts with "--", and is more operands.
	if len(args) > 0 && len(operands) > 0 {
		return slices.Concat(operands[:1], flags, args[:1], operands[1:], args[1:])
	}
	return slices.Concat(operands, flags, args)
}

// flagsWithValues returns the spellings of the flags, of any command, that take a value.
func flagsWithValues(root *kong.Node) map[string]bool {
	valued := map[string]bool{}
	for _, command := range root.Children {
		for _, flag := range command.Flags {
			if !flag.IsBool() {
				valued["--"+flag.Name] = true
				valued["-"+string(flag.Short)] = true
			}
		}
	}
	return valued
}

// lastFlag drops the switches from the front of a run of short flags, so that -qo gives -o.
func lastFlag(word string, valued map[string]bool) string {
	for len(word) > 2 && word[1] != '-' && !valued[word[:2]] {
		word = "-" + word[2:]
	}
	return word
}

// verbatim takes an argument byte for byte. Kong's own way would change a file name that is not UTF-8.
func verbatim(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	if err != nil {
		return err
	}
	target.SetString(fmt.Sprint(token.Value))
	return nil
}
