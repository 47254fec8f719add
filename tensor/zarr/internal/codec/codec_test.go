package codec

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var configurations = []string{
	`{"id": "zstd", "checksum": true}`, `{"id": "gzip"}`, `{"name": "numcodecs.zlib"}`, `{"id": "lz4"}`, `"crc32c"`,
	`{"id": "crc32c", "location": "start"}`, `{"id": "shuffle", "elementsize": 4}`, `{"id": "blosc"}`,
	`{"id": "blosc", "cname": "zstd", "shuffle": 2}`, `{"id": "blosc", "cname": "zlib", "shuffle": 0}`,
	`{"name": "blosc", "configuration": {"cname": "blosclz", "clevel": 0, "shuffle": "bitshuffle"}}`,
}

func codecOf(t testing.TB, text string, width int) Codec {
	var spec Spec
	require.NoError(t, json.Unmarshal([]byte(text), &spec))
	c, err := newCodec(spec, width)
	require.NoError(t, err)
	return c
}

// noisy returns bytes with some bits of noise each.
func noisy(n, bits int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for k := range data {
		data[k] &= 1<<bits - 1
	}
	return data
}

func TestRoundTripsAndBounds(t *testing.T) {
	for _, text := range configurations {
		for n, size := range []int{4, 100, 4096, bloscBlock + 1204} {
			c := codecOf(t, text, []int{1, 4, 3, 8}[n])
			for _, bits := range []int{0, 2, 8} {
				data := noisy(size, bits)
				encoded, err := c.Encode([]byte("kept"), data)
				require.NoError(t, err, text)
				require.Equal(t, "kept", string(encoded[:4]), text)
				encoded = encoded[4:]
				require.LessOrEqual(t, len(encoded), bound(size), text)

				decoded, err := c.Decode([]byte("kept"), encoded, size)
				require.NoError(t, err, text)
				require.True(t, bytes.Equal(append([]byte("kept"), data...), decoded), text)
				_, err = c.Decode(nil, encoded, size-1)
				assert.Error(t, err, "%s passes its limit", text)
				assert.Error(t, Chain{c}.fill(make([]byte, size), encoded[:len(encoded)-1], nil), "%s is cut short", text)
				assert.Error(t, Chain{c}.fill(make([]byte, size+4), encoded, nil), "%s is too small", text)
			}
		}
	}
}

func TestABombTakesLittleMemory(t *testing.T) {
	zeros := make([]byte, 16<<20)
	for _, text := range configurations[:4] {
		c := codecOf(t, text, 1)
		bomb, err := c.Encode(nil, zeros)
		require.NoError(t, err)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err = c.Decode(nil, bomb, 1000)
		runtime.ReadMemStats(&after)
		assert.ErrorIs(t, err, errTooLong, text)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(2<<20), text)
	}
}

func TestBloscLZ(t *testing.T) {
	// Three literals; a copy of 7+255+1+2 from 3 back; one literal.
	got, err := bloscLZ{}.Decode(nil, []byte{0x22, 'a', 'b', 'c', 0xE0, 255, 1, 2, 0, '!'}, 300)
	require.NoError(t, err)
	assert.Equal(t, string(bytes.Repeat([]byte("abc"), 90)[:268])+"!", string(got))
	for _, stream := range [][]byte{{0, 'a', 0x20, 1}, {3, 'a'}, {0, 'a', 0xE0, 255}, {0, 'a', 0x3F, 255, 0, 0}} {
		_, err := bloscLZ{}.Decode(nil, stream, 300)
		assert.Error(t, err, "%v", stream)
	}
}

func TestBitsAreShuffledFromTheLowest(t *testing.T) {
	elements := []byte{1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 128}
	planes := make([]byte, 16)
	shuffleBits(planes, elements, 2)
	assert.Equal(t, []byte{3, 128, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 128}, planes)
}

func FuzzDecode(f *testing.F) {
	codecs := []streamDecoder{bloscLZ{}}
	for _, text := range configurations {
		c := codecOf(f, text, 4)
		encoded, err := c.Encode(nil, noisy(1024, 1))
		require.NoError(f, err)
		f.Add(uint8(len(codecs)), uint16(1024), encoded)
		codecs = append(codecs, c)
	}
	f.Add(uint8(0), uint16(300), []byte{0x22, 'a', 'b', 'c', 0xE0, 255, 1, 2})
	f.Fuzz(func(t *testing.T, which uint8, limit uint16, encoded []byte) {
		// A decoder may use the room that it is given, and no more.
		memory := bytes.Repeat([]byte{0xAA}, int(limit)+64)
		decoded, _ := codecs[int(which)%len(codecs)].Decode(memory[:0], encoded, int(limit))
		require.LessOrEqual(t, len(decoded), int(limit))
		require.Equal(t, bytes.Repeat([]byte{0xAA}, 64), memory[limit:])
	})
}
