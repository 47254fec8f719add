// Package sniff says what a file is when it is not what its name promised.
package sniff

import (
	"bytes"
	"fmt"
)

// Length is how many bytes of a file are needed to say what it is.
const Length = 64

var signatures = []struct{ prefix, what string }{
	{"\x93NUMPY", "a .npy file"},
	{"version https://git-lfs", "a Git LFS pointer (fetch the data with `git lfs pull`)"},
	{"/annex/objects/", "a git-annex pointer (fetch the data with `git annex get`)"},
	{"PK\x03\x04", "a zip archive (such as an .npz or a PyTorch checkpoint)"},
	{"PK\x05\x06", "a zip archive (such as an .npz or a PyTorch checkpoint)"},
	{"\x1f\x8b\x08", "gzip data (decompress it first)"},
	{"BZh", "bzip2 data (decompress it first)"},
	{"\xfd7zXZ\x00", "xz data (decompress it first)"},
	{"\x28\xb5\x2f\xfd", "zstd data (decompress it first)"},
	{"\x89HDF\r\n", "an HDF5 file"},
	{"\x89PNG\r\n", "a PNG image"},
	{"\xff\xd8\xff", "a JPEG image"},
	{"GGUF", "a GGUF file"},
	{"MATLAB ", "a MATLAB file"},
	{"\x80\x02", "a Python pickle"},
	{"\x80\x03", "a Python pickle"},
	{"\x80\x04", "a Python pickle"},
	{"\x80\x05", "a Python pickle"},
	{"\xef\xbf\xbdNUMPY", "a .npy file damaged by being saved as text"},
	{"\xc2\x93NUMPY", "a .npy file damaged by being saved as text"},
}

// describe names the kind of file that starts with head, or returns "".
func describe(head []byte) string {
	// A safetensors file has no signature, and its first bytes, a length, may look like any.
	if len(head) > 8 && string(head[4:9]) == "\x00\x00\x00\x00{" {
		return "a .safetensors file"
	}
	for _, signature := range signatures {
		if bytes.HasPrefix(head, []byte(signature.prefix)) {
			return signature.what
		}
	}
	text := bytes.ToLower(bytes.TrimSpace(head))
	if bytes.HasPrefix(text, []byte("<!doctype html")) || bytes.HasPrefix(text, []byte("<html")) {
		return "a web page (the download may have failed)"
	}
	return ""
}

// unmistakable is the length of a signature that arbitrary data does not have by chance.
const unmistakable = 6

// Evident names the kind of file that starts with head if there can be no doubt, and else returns "".
func Evident(head []byte) string {
	for _, signature := range signatures {
		if len(signature.prefix) >= unmistakable && bytes.HasPrefix(head, []byte(signature.prefix)) {
			return signature.what
		}
	}
	return ""
}

// Mismatch returns the error for a file that starts with head and is not the kind wanted.
// The symptom is reported if nothing better is known.
func Mismatch(head []byte, wanted, symptom string) error {
	if len(head) == 0 {
		return fmt.Errorf("the file is empty, not %s", wanted)
	}
	if what := describe(head); what != "" {
		return fmt.Errorf("this is %s, not %s", what, wanted)
	}
	return fmt.Errorf("not %s: %s", wanted, symptom)
}
