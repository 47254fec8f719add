// Package diagnose words the faults of a program, and carries them out of the passes that find them.
package diagnose

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/tlc/tlc/ir"
)

type bailout struct{ err error }

// Fail abandons the current pass, whose [Catch] then returns the message as an [*ir.Error].
func Fail(pos ir.Pos, format string, args ...any) {
	panic(bailout{(*ir.Source)(nil).Errorf(pos, format, args...)})
}

// Catch, when deferred, turns a [Fail] into an error in source.
func Catch(source *ir.Source, err *error) {
	switch r := recover().(type) {
	case nil:
	case bailout:
		if fault, ok := errors.AsType[*ir.Error](r.err); ok {
			fault.Source = source
		}
		*err = r.err
	default:
		panic(r)
	}
}

// longestName is the length past which a name is cropped, and is nobody's slip of the finger.
const longestName = 60

// Suggest returns "; did you mean X?" for the candidate that name is most likely a slip for, or "".
func Suggest(name string, candidates []string) string {
	length := utf8.RuneCountInString(name)
	if length > longestName {
		return ""
	}
	// Two edits mend a swapped pair. A name of one or two letters is near to nearly anything.
	best, least := "", min(length-1, max(2, length/3))+1
	for _, candidate := range candidates {
		if len(candidate) > utf8.UTFMax*longestName {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < least || distance == least && candidate < best {
			best = candidate
			least = distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// Quote returns a piece of a program in quotes, cropped if it is long.
func Quote(text string) string {
	if utf8.RuneCountInString(text) > longestName {
		text = fmt.Sprintf("%.*s…", longestName, text)
	}
	return fmt.Sprintf("%q", text)
}
