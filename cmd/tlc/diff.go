package main

import "errors"

type diffCommand struct{}

func (diffCommand) Run() error { return errors.ErrUnsupported }
