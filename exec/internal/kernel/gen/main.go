// Command gen writes the assembly of package kernel into the directory that it is given. Each kernel
// is described once, for any vector width.
package main

import (
	"bytes"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen DIRECTORY")
	}
	for _, g := range []*generator{newGenerator("AVX2", 32), newGenerator("AVX512", 64)} {
		if err := g.write(os.Args[1]); err != nil {
			log.Fatal(err)
		}
	}
}

// write generates one kernel set: its assembly, and a Go file that declares and lists it.
func (g *generator) write(directory string) error {
	var table bytes.Buffer
	fmt.Fprintf(&table, "\nvar memory%s = memoryKernels{\n", g.name)
	fmt.Fprintf(&table, "stream: %s,\ndrain: %s,\ncopy: %s,\nfetch: %s,\ngather: %s,\nfence: %s,\n}\n", g.stream(), g.drain(), g.copy(), g.fetch(), g.gather(), g.fence())
	fmt.Fprintf(&table, "\nvar tiles%s = []tile{\n", g.name)
	for _, size := range []int{1, 2, 3, 4, 5, 6, 7, 8, 12, 16} {
		t := g.tileFor(size)
		fmt.Fprintf(&table, "{size: %d, width: %d, height: %d, cached: %s", size, t.width, t.height, t.transpose(false))
		fmt.Fprintf(&table, ", streaming: %s", t.stagedTranspose())
		switch {
		case !t.padded():
			fmt.Fprintf(&table, ", aligned: %s", t.transpose(true))
		case !g.masks():
			fmt.Fprintf(&table, ", overrun: %d", lane-lane/t.slot*size)
		}
		table.WriteString("},\n")
	}
	table.WriteString("}\n")

	file, err := g.Result()
	if err != nil {
		return err
	}
	file.Includes = append(file.Includes, "go_asm.h")
	if err := pass.Compile.Execute(file); err != nil {
		return err
	}
	config := printer.Config{Name: "gen", Pkg: "kernel"}
	assembly, err := printer.NewGoAsm(config).Print(file)
	if err != nil {
		return err
	}
	stubs, err := printer.NewStubs(config).Print(file)
	if err != nil {
		return err
	}
	stubs, err = format.Source(append(stubs, table.Bytes()...))
	if err != nil {
		return err
	}
	stem := filepath.Join(directory, strings.ToLower(g.name)+"_amd64")
	if err := os.WriteFile(stem+".s", assembly, 0o644); err != nil {
		return err
	}
	return os.WriteFile(stem+".go", stubs, 0o644)
}
