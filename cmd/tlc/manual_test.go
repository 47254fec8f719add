//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/recipe"
)

const repository = "../.."

// eachPage runs a test on the text of the README and of each page of the manual.
func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	pages, err := filepath.Glob(repository + "/*/*.md")
	require.NoError(t, err)
	for _, path := range append(pages, repository+"/README.md") {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		t.Run(strings.TrimPrefix(path, repository+"/"), func(t *testing.T) {
			test(t, path, strings.ReplaceAll(string(text), "\r", ""))
		})
	}
}

func fenced(language, text string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestTheManualsProgramsAreProved(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, block := range fenced("tl", text) {
			program, err := tlc.Parse(path, block)
			require.NoError(t, err)
			report, err := program.Compile()
			require.NoError(t, err)
			assert.Equal(t, tlc.Proved, report.Status, block)
		}
	})
}

func TestTheManualsRecipesAreProved(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, block := range fenced("recipe", text) {
			r, err := recipe.Parse(path, block)
			require.NoError(t, err)
			report, err := r.Compile(t.Context(), "")
			require.NoError(t, err)
			assert.Equal(t, tlc.Proved, report.Status, block)
		}
	})
}

// The commands of a page run in order, beside a copy of examples/. Each must print what follows it,
// on standard output alone or with standard error. A line "…" stands for any lines.
func TestTheManualsCommandsPrintWhatItShows(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		folder := t.TempDir()
		require.NoError(t, os.CopyFS(filepath.Join(folder, "examples"), os.DirFS(repository+"/examples")))
		for _, example := range strings.Split("\n"+strings.Join(fenced("console", text), ""), "\n$ ")[1:] {
			line, shown, _ := strings.Cut(strings.TrimSuffix(example, "\n")+"\n", "\n")
			var stdout, stderr bytes.Buffer
			command := exec.Command("sh", "-c", line)
			command.Dir, command.Stdout, command.Stderr = folder, &stdout, &stderr
			if err := command.Run(); err != nil {
				require.NotEmpty(t, shown, "%s: %v: %s", line, err, &stderr)
			}
			want := regexp.MustCompile(`^` + strings.ReplaceAll(regexp.QuoteMeta(shown), "…\n", `(.*\n)+`) + `$`)
			if printed := stdout.String(); !want.MatchString(printed) && !want.MatchString(printed+stderr.String()) {
				assert.Equal(t, shown, printed+stderr.String(), line)
			}
		}
	})
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(text, "")
		for _, link := range regexp.MustCompile(`\]\(([^)#:]+)[#)]`).FindAllStringSubmatch(prose, -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(path), link[1]))
			assert.NoError(t, err)
		}
	})
}
