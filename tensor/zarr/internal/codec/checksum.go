package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// CRC32C adds a checksum: at the end, unless numcodecs was told otherwise.
type CRC32C struct {
	Location string `json:"location"`
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (c *CRC32C) check() error {
	if c.Location != "" && c.Location != "start" && c.Location != "end" {
		return fmt.Errorf("the codec crc32c has the unknown location %q", c.Location)
	}
	return nil
}

func (c *CRC32C) leads() bool { return c.Location == "start" }

// Spec implements Codec.
func (c *CRC32C) Spec(version int) Spec {
	if c.leads() {
		return Spec{borrowedName("crc32c", version), map[string]any{"location": c.Location}}
	}
	return Spec{Name: "crc32c"}
}

// Encode implements Codec.
func (c *CRC32C) Encode(to, from []byte) ([]byte, error) {
	sum := crc32.Checksum(from, castagnoli)
	if c.leads() {
		return append(binary.LittleEndian.AppendUint32(to, sum), from...), nil
	}
	return binary.LittleEndian.AppendUint32(append(to, from...), sum), nil
}

// Decode implements Codec.
func (c *CRC32C) Decode(to, from []byte, limit int) ([]byte, error) {
	length := len(from) - crc32.Size
	switch {
	case length < 0:
		return nil, errTruncated
	case length > limit:
		return nil, errTooLong
	}
	data, sum := from[:length], from[length:]
	if c.leads() {
		sum, data = from[:crc32.Size], from[crc32.Size:]
	}
	if binary.LittleEndian.Uint32(sum) != crc32.Checksum(data, castagnoli) {
		return nil, errors.New("it does not match its checksum")
	}
	return append(to, data...), nil
}
