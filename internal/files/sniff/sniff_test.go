package sniff

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMismatch(t *testing.T) {
	for head, message := range map[string]string{
		"":                                  "the file is empty, not a tensor",
		"1,2,3":                             "not a tensor: it is odd",
		"\n<!DOCTYPE html>":                 "this is a web page",
		"\x80\x04\x95\x10\x00\x00":          "this is a Python pickle",
		"\x80\x04\x00\x00\x00\x00\x00\x00{": "this is a .safetensors file",
	} {
		assert.ErrorContains(t, Mismatch([]byte(head), "a tensor", "it is odd"), message)
	}
}
