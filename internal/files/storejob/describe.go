package storejob

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/zarr"
)

// An array is an output, and its metadata.
type array struct {
	Output
	node *zarr.Node
	// verbatim is set for an array whose files are copied as they are.
	verbatim *zarr.Member
}

// A layout is what the options ask of every array.
type layout struct {
	chunks, shards *sizes
	compression    *zarr.Compression
}

func (o Options) layout() (l layout, err error) {
	l.chunks, err = parseSizes("--chunks", o.Chunks)
	if err != nil {
		return l, err
	}
	l.shards, err = parseSizes("--shards", o.Shards)
	if err != nil {
		return l, err
	}
	if o.Compressor != "" {
		compression, err := zarr.ParseCompression(o.Compressor)
		if err != nil {
			return l, fmt.Errorf("--compressor %s: %w", o.Compressor, err)
		}
		l.compression = &compression
	}
	return l, nil
}

// describe makes the metadata of the store.
func (j *Job) describe() error {
	l, err := j.layout()
	if err != nil {
		return err
	}
	if err := j.chooseVersion(); err != nil {
		return err
	}
	if !j.isArray() {
		if err := j.describeGroups(); err != nil {
			return err
		}
	}
	for _, output := range j.Outputs {
		a, err := j.describeArray(output, l)
		if err != nil {
			return fmt.Errorf("%s: %w", zarr.Join(j.Path, output.Name), err)
		}
		j.arrays = append(j.arrays, a)
	}
	return cmp.Or(l.chunks.checkUsed(), l.shards.checkUsed())
}

func (j *Job) isArray() bool { return len(j.Outputs) == 1 && j.Outputs[0].Name == "" }

// sourceTree returns the nodes of the store whose attributes the target keeps, or nil.
func (j *Job) sourceTree() []*zarr.Node {
	if j.From == nil {
		return nil
	}
	nodes, _ := j.From.Native.([]*zarr.Node)
	return nodes
}

// chooseVersion takes the version that is asked for, or that of the group around the target, or that of the source.
func (j *Job) chooseVersion() error {
	ofSource := 0
	if tree := j.sourceTree(); tree != nil {
		ofSource = tree[0].Version
	}
	for _, output := range j.Outputs {
		for _, t := range output.Inputs {
			if member := memberOf(t); member != nil {
				ofSource = cmp.Or(ofSource, member.Node.Version)
			}
		}
	}
	j.version = cmp.Or(j.Version, j.place.version, ofSource, 3)
	switch {
	case j.place.version != 0 && j.version != j.place.version:
		return fmt.Errorf("%s lies in a group of version %d, so it cannot have version %d", j.Path, j.place.version, j.version)
	case j.Shards != "" && j.version == 2:
		return errors.New("--shards needs version 3 of Zarr; add --zarr-format 3")
	}
	return nil
}

// describeGroups makes the root, the groups on the way to each array, and those of the source that hold no array.
func (j *Job) describeGroups() error {
	attributes := map[string]map[string]json.RawMessage{"": j.foreignAttributes()}
	wanted := map[string]bool{"": true}
	holdsArray := map[string]bool{}
	for _, node := range j.sourceTree() {
		if node.IsArray {
			addParents(holdsArray, node.Name)
		}
	}
	for _, node := range j.sourceTree() {
		if node.IsArray {
			continue
		}
		var err error
		attributes[node.Name], err = node.Attributes()
		if err != nil {
			return err
		}
		if !holdsArray[node.Name] {
			wanted[node.Name] = true
			addParents(wanted, node.Name)
		}
	}
	for _, output := range j.Outputs {
		addParents(wanted, output.Name)
	}

	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		j.groups = append(j.groups, zarr.NewGroup(name, j.version, attributes[name]))
	}
	return j.checkNames()
}

func addParents(set map[string]bool, name string) {
	for name != "" {
		name, _ = path.Split(name)
		name = strings.TrimSuffix(name, "/")
		set[name] = true
	}
}

// foreignAttributes returns the metadata of a source that is not a store.
func (j *Job) foreignAttributes() map[string]json.RawMessage {
	attributes := map[string]json.RawMessage{}
	if j.From != nil {
		for key, value := range j.From.Metadata {
			attributes[key], _ = json.Marshal(value) // a string always can be
		}
	}
	return attributes
}

// memberNames returns those of the groups and arrays under the root, each group before what it holds.
func (j *Job) memberNames() (names []string) {
	for _, group := range j.groups[1:] {
		names = append(names, group.Name)
	}
	for _, output := range j.Outputs {
		names = append(names, output.Name)
	}
	return names
}

// checkNames fails unless each member has a folder of its own inside the store.
func (j *Job) checkNames() error {
	taken := map[string]bool{}
	for _, name := range j.memberNames() {
		if err := zarr.CheckName(name); err != nil {
			return fmt.Errorf("%s: %w", j.Path, err)
		}
		if taken[name] || storage.IsOwn(path.Base(name)) {
			return fmt.Errorf("%s: the name %q would be both an array and something else", j.Path, name)
		}
		taken[name] = true
	}
	return nil
}

// describeArray makes the metadata of one output.
func (j *Job) describeArray(o Output, l layout) (*array, error) {
	if o.Plan == nil {
		t := o.Inputs[0]
		if member := memberOf(t); member != nil && !j.isArray() && (t.Err != nil || zarr.IsString(t.Spec.Type)) {
			return j.describeVerbatim(o, member)
		}
		if err := t.Usable(); err != nil {
			return nil, err
		}
	}
	spec, lineage, err := o.origin()
	if err != nil {
		return nil, err
	}

	m := &zarr.Metadata{Version: j.version, Type: spec.Type, Compression: zarr.DefaultCompression()}
	m.Shape = grid.Convert[int64](spec.Shape)
	m.Chunks = zarr.DefaultChunks(m.Shape, spec.Type, 0)
	if lineage.Input >= 0 && memberOf(o.Inputs[lineage.Input]) != nil {
		m = j.inherit(o, memberOf(o.Inputs[lineage.Input]).Array.Metadata, spec, lineage)
	}
	l.apply(m)
	node, err := m.Node(o.Name)
	return &array{Output: o, node: node}, err
}

func (j *Job) describeVerbatim(o Output, member *zarr.Member) (*array, error) {
	reason := cmp.Or(o.Inputs[0].Err, errors.New("its elements are strings"))
	if member.Node.Version != j.version {
		return nil, fmt.Errorf("%w, so it can only be copied as it is, in version %d; drop it with a recipe, or keep the version",
			reason, member.Node.Version)
	}
	j.Note(fmt.Sprintf("%s is copied as it is: %v", o.Inputs[0].Label, reason))
	return &array{Output: o, node: member.Node.Renamed(o.Name), verbatim: member}, nil
}

// origin returns the type and shape of an output, and what it keeps of which input.
func (o Output) origin() (tensor.Spec, tlc.Lineage, error) {
	if o.Plan != nil {
		lineage, err := o.Plan.Lineage(o.Index)
		return o.Plan.Outputs()[o.Index], lineage, err
	}
	spec := o.Inputs[0].Spec
	same := tlc.Lineage{Axes: make([]int, len(spec.Shape)), Moved: make([]bool, len(spec.Shape))}
	for k := range same.Axes {
		same.Axes[k] = k
	}
	return spec, same, nil
}

// inherit returns the metadata of an output that comes from an array of a store.
func (j *Job) inherit(o Output, source zarr.Metadata, spec tensor.Spec, lineage tlc.Lineage) *zarr.Metadata {
	if len(source.Shape) == 0 && source.Dimensions == nil && j.hasNamedAxes() {
		source.Dimensions = []string{} // version 3 cannot show that a scalar belongs to a dataset
	}
	m := source.Converted(j.version, spec.Type)
	m.Shape = grid.Convert[int64](spec.Shape)
	label := zarr.Join(j.Path, o.Name)
	if lineage.Computed && source.Interpreted() {
		j.Warn(label + ": its values are computed, but it keeps the source's scale, offset or missing value, which may no longer fit")
	}
	if source.LosesMissing(spec.Type) {
		j.Warn(fmt.Sprintf("%s: the type %v cannot hold the source's missing value, so missing points become data", label, spec.Type))
	}

	// An axis that survives keeps its name, and its size of chunk.
	names := make([]string, len(m.Shape))
	chunks := slices.Clone(m.Shape)
	for k, axis := range lineage.Axes {
		if axis < 0 {
			// xarray cannot open a group in which axes of two sizes have one name, or both have none.
			if !j.isArray() || len(j.place.above) > 0 {
				names[k] = fmt.Sprintf("%s_dim_%d", path.Base(label), k)
			}
			continue
		}
		chunks[k] = min(source.Chunks[axis], m.Shape[k])
		if source.Dimensions != nil {
			names[k] = source.Dimensions[axis]
		}
		if names[k] != "" && lineage.Moved[k] {
			j.Warn(fmt.Sprintf("%s: the axis %q is reordered or resized, so its coordinates need the same steps", label, names[k]))
		}
	}
	if source.Dimensions != nil {
		m.Dimensions = names
	}
	if !slices.Equal(m.Shape, source.Shape) {
		m.Shards = nil
		m.Chunks = zarr.DefaultChunks(chunks, spec.Type, grid.Volume(source.Chunks))
	}
	return m
}

// hasNamedAxes reports whether some array of the source has names for its axes.
func (j *Job) hasNamedAxes() bool {
	return j.From != nil && slices.ContainsFunc(j.From.Tensors, func(t *catalog.Tensor) bool {
		member := memberOf(t)
		return member != nil && member.Array != nil && len(member.Array.Dimensions) > 0
	})
}

// apply changes the defaults in m to what the options ask.
func (l layout) apply(m *zarr.Metadata) {
	if l.compression != nil {
		m.Compression = l.compression.For(m.Type)
	}
	whole := make([]int64, len(m.Shape))
	for k, size := range m.Shape {
		whole[k] = max(size, 1)
	}
	chunks, given := l.chunks.apply(m.Chunks, whole, m.Dimensions)
	if given {
		m.Chunks = chunks
		m.Shards = nil
	}

	// A shard that spans an axis is rounded up to whole chunks.
	for k, chunk := range m.Chunks {
		whole[k] = grid.CeilDiv(whole[k], chunk) * chunk
	}
	if shards, given := l.shards.apply(m.Files().Cell, whole, m.Dimensions); given {
		m.Shards = shards
	}
}
