package filejob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/tensor/format"
)

// In a path, {} stands for the numbers of tensor-parallel ranks, and {:02} for the same with leading
// zeros. A tensor of rank N has the prefix "N/" in its name.
var (
	rankField  = regexp.MustCompile(`\{(?::0(\d\d?)d?)?\}`)
	rankPrefix = regexp.MustCompile(`^(0|[1-9]\d{0,8})/`)
)

// findRanks returns the paths that exist and match a path with {}, by their numbers.
func (s *Session) findRanks(ctx context.Context, pattern string) (map[int]string, error) {
	// Only the part of the path with the first {} is searched for. Any later {} repeats its digits.
	field := rankField.FindStringIndex(pattern)
	folder, stem := format.Split(pattern[:field[0]])
	children, err := s.files.Storage(pattern).Children(ctx, cmp.Or(folder, "."))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	paths := map[int]string{}
	for _, child := range children {
		child = strings.TrimSuffix(child, "/")
		rest, hasStem := strings.CutPrefix(child, stem)
		digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
		number, err := strconv.Atoi(digits)
		path := rankField.ReplaceAllLiteralString(pattern, digits)
		if !hasStem || err != nil || !startsWithPath(path, folder+child) {
			continue
		}
		if other, taken := paths[number]; taken {
			return nil, fmt.Errorf("both %s and %s are rank %d", other, path, number)
		}
		paths[number] = path
	}
	return paths, nil
}

// startsWithPath reports whether path is start, or lies under it.
func startsWithPath(path, start string) bool {
	rest, found := strings.CutPrefix(path, start)
	return found && (rest == "" || rest[0] == '/' || rest[0] == '\\')
}

// pathOfRank puts a number for each {} in a path.
func pathOfRank(pattern string, rank int) string {
	return rankField.ReplaceAllStringFunc(pattern, func(field string) string {
		width, _ := strconv.Atoi(rankField.FindStringSubmatch(field)[1]) // 0 if there is none
		return fmt.Sprintf("%0*d", width, rank)
	})
}

// splitRanks returns one target for each rank that the names of a target's products start with.
func (s *Session) splitRanks(ctx context.Context, whole Target) ([]Target, error) {
	products := map[int][]Product{}
	for _, p := range whole.Products {
		prefix := rankPrefix.FindStringSubmatch(p.Name)
		if prefix == nil {
			return nil, fmt.Errorf(`%s has a {} for ranks, but the name %s does not start with a rank, as in "0/"; a rule's output "{#r}/…" or "{=r:N}/…" adds one`,
				whole.Path, catalog.Printable(p.Name))
		}
		rank, _ := strconv.Atoi(prefix[1]) // the pattern allows only what fits
		p.Name = p.Name[len(prefix[0]):]
		products[rank] = append(products[rank], p)
	}

	if len(products) == 0 {
		return nil, fmt.Errorf("%s has a {} for ranks, but there is no tensor to write", whole.Path)
	}

	// A rank from an earlier run would be read as part of this model.
	old, err := s.findRanks(ctx, whole.Path)
	if err != nil {
		return nil, err
	}
	for _, rank := range slices.Sorted(maps.Keys(old)) {
		if products[rank] == nil || old[rank] != pathOfRank(whole.Path, rank) {
			return nil, fmt.Errorf("%s exists, and would pass for one more rank of this model; move it away", old[rank])
		}
	}

	var targets []Target
	for _, rank := range slices.Sorted(maps.Keys(products)) {
		targets = append(targets, Target{Path: pathOfRank(whole.Path, rank), Products: products[rank], Named: true, From: whole.From, rank: rank})
	}
	return targets, nil
}
