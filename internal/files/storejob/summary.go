package storejob

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/tensor/zarr"
)

// A Summary is the plan of a job, as --dry-run shows it.
type Summary struct {
	Target      string         `json:"target"`
	Version     int            `json:"zarr_format"`
	Arrays      []ArraySummary `json:"arrays"`
	Stages      []StageSummary `json:"stages"`
	Fingerprint string         `json:"fingerprint,omitzero"`
}

// An ArraySummary is the layout of an array. One that is copied as it is has only a name.
type ArraySummary struct {
	Name       string  `json:"name"`
	Type       string  `json:"type,omitzero"`
	Shape      []int64 `json:"shape,omitzero"`
	Chunks     []int64 `json:"chunks,omitzero"`
	Shards     []int64 `json:"shards,omitzero"`
	Compressor string  `json:"compressor,omitzero"`
	// Intermediate has the chunks of each intermediate array that it is made through.
	Intermediate [][]int64 `json:"intermediate_chunks,omitzero"`
}

// A StageSummary counts the work of a stage. The bytes are not compressed. The requests are one for
// each chunk that is read, one for each file that is written, and one to record each task; they leave
// out the indexes of shards, and inputs that are not chunked.
type StageSummary struct {
	Tasks        int64 `json:"tasks"`
	BytesRead    int64 `json:"bytes_read"`
	BytesWritten int64 `json:"bytes_written"`
	Reads        int64 `json:"read_requests"`
	Writes       int64 `json:"write_requests"`
	// TaskBytes is the most that a task holds of its inputs.
	TaskBytes int64 `json:"task_memory"`
}

func (j *Job) explain() {
	if j.Explain == nil {
		return
	}
	s := &Summary{Target: j.Path, Version: j.version, Arrays: []ArraySummary{}, Fingerprint: j.fingerprint}
	for _, w := range j.stages[len(j.stages)-1] {
		s.Arrays = append(s.Arrays, j.summarizeArray(w))
	}
	for _, works := range j.stages {
		var stage StageSummary
		for _, w := range works {
			stage.add(w)
		}
		s.Stages = append(s.Stages, stage)
	}
	j.Explain(s)
}

func (j *Job) summarizeArray(w *work) ArraySummary {
	a, err := w.node.Array(j.store, "")
	if err != nil || w.verbatim != nil {
		return ArraySummary{Name: w.Name}
	}
	s := ArraySummary{Name: w.Name, Type: a.Type.String(), Shape: a.Shape, Chunks: a.Chunks, Shards: a.Shards, Compressor: a.Compression.String()}
	for _, detour := range w.detours {
		if detour != nil {
			s.Intermediate = append(s.Intermediate, detour.pass.Files.Cell)
		}
	}
	return s
}

func (s *StageSummary) add(w *work) {
	s.Tasks += w.tasks()
	s.Writes += w.tasks()
	if w.pass == nil {
		return
	}
	s.Writes += w.pass.Writes()
	s.BytesWritten += w.pass.Region.Len() * w.pass.Width
	held := int64(0)
	for n, input := range w.pass.Inputs {
		if input == nil {
			if w.reads(n) {
				s.BytesRead += w.Inputs[n].Size
			}
			continue
		}
		feed := w.pass.Feeds[n]
		s.Reads += feed.Reads
		s.BytesRead += feed.Reads * grid.Volume(input.Cell) * input.Width
		held += feed.Memory
	}
	s.TaskBytes = max(s.TaskBytes, held)
}

// String returns the summary as lines of text.
func (s *Summary) String() string {
	var text strings.Builder
	for _, a := range s.Arrays {
		fmt.Fprintf(&text, "%s: %s\n", strings.Trim(fmt.Sprintf("%q", zarr.Join(s.Target, a.Name)), `"`), a)
	}
	size := func(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
	for n, stage := range s.Stages {
		destination := "the store"
		if n+1 < len(s.Stages) {
			destination = "an intermediate store"
		}
		fmt.Fprintf(&text, "stage %d of %d: %s %s; reads %s in %s requests, writes %s to %s in %s requests\n",
			n+1, len(s.Stages), humanize.Comma(stage.Tasks), english.PluralWord(int(min(stage.Tasks, 2)), "task", ""),
			size(stage.BytesRead), humanize.Comma(stage.Reads), size(stage.BytesWritten), destination, humanize.Comma(stage.Writes))
	}
	return text.String()
}

func (a ArraySummary) String() string {
	if a.Type == "" {
		return "copied as it is"
	}
	text := fmt.Sprintf("%s%s in chunks of %s", a.Type, zarr.ShapeString(a.Shape), zarr.ShapeString(a.Chunks))
	if a.Shards != nil {
		text += " and shards of " + zarr.ShapeString(a.Shards)
	}
	text += ", compressor " + a.Compressor
	for _, tile := range a.Intermediate {
		text += ", by way of chunks of " + zarr.ShapeString(tile)
	}
	return text
}
