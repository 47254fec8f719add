package emit

import (
	"cmp"
	"fmt"
	"go/doc"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tlc/tlc/ir"
)

// names holds the identifiers of a file, each with the last number that was added to it. All come from
// take, so no two collide.
type names map[string]int

// take returns wanted, with a number added if it is taken.
func (n names) take(wanted string) string {
	name := wanted
	for n.has(name) {
		n[wanted]++
		name = wanted + "_" + strconv.Itoa(n[wanted])
	}
	n[name] = 1
	return name
}

func (n names) has(name string) bool { return n[name] > 0 }

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// goIdentifier keeps a program's name where Go allows it.
func goIdentifier(_, name string) string {
	name = strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return r
		}
		return '_'
	}, name)
	if !token.IsIdentifier(name) || doc.IsPredeclared(name) || name == "_" {
		return "_" + name
	}
	return name
}

var (
	notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]+`)
	cName           = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
	cReserved       = regexp.MustCompile(`^(TLC_.*|.*_(t|MIN|MAX|C))$`) // the header's macros, and the forms of stdint.h
	wordStart       = regexp.MustCompile(`[A-Z]`)
)

// cIdentifier puts a prefix before a name, since any plain word may be a keyword or a macro.
func cIdentifier(prefix, name string) string {
	return prefix + cmp.Or(strings.Trim(notAlphanumeric.ReplaceAllString(name, "_"), "_"), "x")
}

func camelCase(words ...string) string {
	var name strings.Builder
	for _, word := range words {
		name.WriteString(withFirst(unicode.ToUpper, word))
	}
	return name.String()
}

func withFirst(change func(rune) rune, word string) string {
	first, size := utf8.DecodeRuneInString(word)
	if size == 0 {
		return ""
	}
	return string(change(first)) + word[size:]
}

func snakeCase(word string) string { return strings.ToLower(wordStart.ReplaceAllString(word, "_$0")) }

func baseName(source *ir.Source) string {
	if source == nil || source.Name == "" || source.Name == "-e" {
		return ""
	}
	return filepath.Base(source.Name)
}

// stem returns the words of the program's file name.
func stem(source *ir.Source) []string {
	words := strings.FieldsFunc(strings.TrimSuffix(baseName(source), ".tl"), func(r rune) bool { return !isAlphanumeric(r) })
	// Only a letter that has an upper case can start an exported name.
	if len(words) == 0 || !token.IsExported(camelCase(words[0])) {
		return append([]string{"reindex"}, words...)
	}
	return words
}

func defaultGoName(source *ir.Source) string { return camelCase(stem(source)...) }

func defaultCName(source *ir.Source) string {
	return cIdentifier("tlc_", strings.Join(stem(source), "_"))
}

func checkPackageName(name string) error {
	if !token.IsIdentifier(name) || name == "_" {
		return fmt.Errorf("%q cannot name a Go package", name)
	}
	return nil
}

func checkGoName(name string) error {
	if goIdentifier("", name) != name || name == "main" || name == "init" || slices.Contains(golang.ownWords, name) {
		return fmt.Errorf("%q cannot name the Go function; choose an identifier that means nothing else in Go, such as Reindex", name)
	}
	return nil
}

// cKeywords has those of C and of C++, and the library functions that a header calls.
var cKeywords = strings.Fields(`alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept
	const const_cast consteval constexpr constinit continue co_await co_return co_yield decltype default delete do double
	dynamic_cast else enum explicit export extern false float for friend goto if inline int long main mutable namespace new
	noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return
	short signed sizeof static static_assert static_cast struct switch template this thread_local throw true try typedef typeid
	typename typeof union unsigned using virtual void volatile while xor xor_eq memcpy memset sqrt floor ceil nearbyint NULL`)

func checkCName(name string) error {
	if !cName.MatchString(name) || cReserved.MatchString(name) || slices.Contains(cKeywords, name) || slices.Contains(c99.ownWords, name) {
		return fmt.Errorf("%q cannot name the C function; choose an ASCII identifier that means nothing else in C or C++, such as reindex", name)
	}
	return nil
}

// maxQuoted is the most characters of a program's text in one comment line or message.
const maxQuoted = 160

func shortened(text string) string {
	if runes := []rune(text); len(runes) > maxQuoted {
		return string(runes[:maxQuoted]) + "..."
	}
	return text
}

// commentText returns text that stays inside a // comment. In C, a backslash or the trigraph ??/
// would draw the next line into the comment.
func commentText(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case r == '\\':
			return '⧵'
		case !unicode.IsPrint(r):
			return unicode.ReplacementChar
		}
		return r
	}, shortened(text))
	for strings.Contains(text, "??") {
		text = strings.ReplaceAll(text, "??", "? ?")
	}
	return strings.TrimSpace(text)
}

// cString returns a literal of plain ASCII, with no trigraph.
func cString(text string) string {
	literal := []byte{'"'}
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' || b == '?' {
			literal = fmt.Appendf(literal, `\%03o`, b)
		} else {
			literal = append(literal, b)
		}
	}
	return string(append(literal, '"'))
}
