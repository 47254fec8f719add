package pytorch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/sniff"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/internal/files/tensorio/zipfile"
	"github.com/tlc/tlc/tensor/pytorch/internal/pickle"
)

// The zip form has one folder, of any name, which holds the pickle data.pkl, a member data/KEY for
// each storage, and since PyTorch 2.1 the word "little" or "big" in byteorder.
func (c *checkpoint) readZip(file *io.SectionReader) error {
	members, err := membersInFolder(file)
	if err != nil {
		return err
	}
	if err := c.readDataPickle(file, members); err != nil {
		return err
	}
	if member, ok := members["byteorder"]; ok {
		c.bigEndian, err = isBigEndian(file, member)
		if err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.storages)) {
		storage := c.storages[key]
		member, ok := members["data/"+key]
		if !ok {
			return fmt.Errorf("the archive is damaged: it lacks the storage %.60q", key)
		}
		if member.Size < storage.size {
			return fmt.Errorf("storage %.60q: %w", key, tensorio.Truncated(member.Size, storage.size))
		}
		storage.start = member.Start
		storage.member = &member
	}
	return nil
}

// membersInFolder names the members from inside the folder that holds the first of them, as torch.load does.
func membersInFolder(file *io.SectionReader) (map[string]zipfile.Member, error) {
	all, err := zipfile.List(file, file.Size(), wanted)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	folder, _, _ := strings.Cut(all[0].Name, "/")
	members := make(map[string]zipfile.Member, len(all))
	for _, member := range all {
		name, inside := strings.CutPrefix(member.Name, folder+"/")
		if _, repeated := members[name]; inside && repeated {
			return nil, fmt.Errorf("the archive has two members named %.200q", member.Name)
		}
		if inside {
			members[name] = member.WithOptionalChecksum()
		}
	}
	return members, nil
}

func (c *checkpoint) readDataPickle(file *io.SectionReader, members map[string]zipfile.Member) error {
	member, ok := members["data.pkl"]
	if !ok {
		return errors.New("this zip archive has no data.pkl, so it is not " + wanted + " (is it an .npz?)")
	}
	if !member.IsStored() && member.Size > pickle.MaxText {
		return fmt.Errorf("data.pkl is over the limit of %d bytes for a compressed one", pickle.MaxText)
	}
	contents, err := member.Open(file)
	if err != nil {
		return fmt.Errorf("data.pkl: %w", err)
	}
	c.root, err = pickle.NewReader(contents, c.resolve).Next()
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, contents) // to reach the checksum
	return err
}

func isBigEndian(file *io.SectionReader, member zipfile.Member) (bool, error) {
	contents, err := member.Open(file)
	if err != nil {
		return false, err
	}
	order, err := tensorio.ReadUpTo(contents, sniff.Length)
	if err == nil && string(order) != "big" && string(order) != "little" {
		err = fmt.Errorf("the byte order %q is unknown", order)
	}
	return string(order) == "big", err
}

const (
	streamMagic   = pickle.BigInt("119547037146038801333356") // 0x1950a86a20f9469cfc6c
	streamVersion = int64(1001)
	countWidth    = 8
)

// The stream form is five pickles: a magic number, a version, facts about the machine, the value,
// and a list of the storages' keys. Each storage follows in that order, as a count and the elements,
// little-endian on every machine.
func (c *checkpoint) readStream(file *io.SectionReader, head []byte) error {
	// The magic number is looked for in the head alone, so that another kind of file is refused at once.
	start := &io.LimitedReader{R: file, N: sniff.Length}
	pickles := pickle.NewReader(start, c.resolve)
	magic, err := pickles.Next()
	if err != nil || magic != streamMagic {
		return sniff.Mismatch(head, wanted, "it is neither a zip archive nor a stream of pickles")
	}
	start.N = file.Size()

	var values [4]any
	for n := range values {
		values[n], err = pickles.Next()
		if err != nil {
			return err
		}
	}
	version, root := values[0], values[2]
	keys, isList := values[3].(*pickle.Sequence)
	if version != streamVersion || !isList {
		return errors.New("the stream of pickles is of an unknown version, or damaged")
	}
	c.root = root
	return c.placeStorages(file, pickles.Offset(), keys.Items)
}

func (c *checkpoint) placeStorages(file *io.SectionReader, offset int64, keys []any) error {
	if len(keys) != len(c.storages) {
		return fmt.Errorf("the file is damaged: it refers to %d storages, and holds %d", len(c.storages), len(keys))
	}
	for _, key := range keys {
		name, _ := key.(string)
		storage := c.storages[name]
		if storage == nil || storage.start != 0 {
			return fmt.Errorf("the file is damaged: it lists the storage %.60q twice, or never refers to it", name)
		}
		if left := file.Size() - offset - countWidth; left < storage.size {
			return fmt.Errorf("storage %.60q: %w", name, tensorio.Truncated(max(left, 0), storage.size))
		}
		var count int64
		if err := binary.Read(io.NewSectionReader(file, offset, countWidth), binary.LittleEndian, &count); err != nil {
			return err
		}
		if count != storage.count {
			return fmt.Errorf("the file is damaged: storage %.60q has %d elements, not %d", name, count, storage.count)
		}
		storage.start = offset + countWidth
		offset = storage.start + storage.size
	}
	c.trailing = file.Size() - offset
	return nil
}
