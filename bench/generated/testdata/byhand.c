// The examples as a C programmer would write them, with sizes that are known only at run time.
// compare.sh builds this with the generated header.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// Neither side is inlined, or specialised to the sizes in main.
#define APART static __attribute__((noipa))
#define TLC_API static __attribute__((noipa, unused))
#include "examples.h"

APART void bit_reversal(float *out, const float *in) {
	for (int i = 0; i < 16; i++) out[i] = in[(i & 1) << 3 | (i & 2) << 1 | (i & 4) >> 1 | i >> 3];
}

APART void im2col(float *out, const float *in, long n, long h, long w, long c) {
	for (long b = 0; b < n; b++)
		for (long y = 0; y < h; y += 2)
			for (long x = 0; x < w; x += 2)
				for (long row = y - 1; row <= y + 1; row++)
					for (long col = x - 1; col <= x + 1; col++, out += c) {
						if (row < 0 || row >= h || col < 0 || col >= w) memset(out, 0, c * sizeof *out);
						else memcpy(out, in + ((b * h + row) * w + col) * c, c * sizeof *out);
					}
}

APART void merge_heads(float *out, const float *in, long heads, long tokens, long depth) {
	for (long t = 0; t < tokens; t++)
		for (long h = 0; h < heads; h++, out += depth) memcpy(out, in + (h * tokens + t) * depth, depth * sizeof *out);
}

APART void padded_blocks(float *out, const float *in, long m, long n) {
	for (long r = 0; r < m; r += 4)
		for (long c = 0; c < n; c += 4)
			for (long y = r; y < r + 4; y++, out += 4) {
				if (y < m && c + 4 <= n) memcpy(out, in + y * n + c, 4 * sizeof *out);
				else for (long x = 0; x < 4; x++) out[x] = y < m && c + x < n ? in[y * n + c + x] : 0;
			}
}

APART void paged_cache(float *out, const float *pool, const int32_t *table, long length, long heads, long depth, long sequences, long each) {
	for (long s = 0; s < sequences; s++)
		for (long h = 0; h < heads; h++)
			for (long p = 0; p < each; p++)
				for (long slot = 0; slot < length; slot++, out += depth)
					memcpy(out, pool + ((table[s * each + p] * length + slot) * heads + h) * depth, depth * sizeof *out);
}

APART void patches(float *out, const float *in, long rows, long columns, long c) {
	for (long r = 0; r < rows; r++)
		for (long col = 0; col < columns; col++)
			for (long y = 0; y < 4; y++, out += 4 * c) memcpy(out, in + ((4 * r + y) * columns + col) * 4 * c, 4 * c * sizeof *out);
}

APART void pixel_shuffle(float *out, const float *in, long channels, long h, long w) {
	for (long c = 0; c < channels; c++)
		for (long y = 0; y < 2 * h; y++, out += 2 * w) {
			const float *even = in + ((4 * c + y % 2 * 2) * h + y / 2) * w, *odd = even + h * w;
			for (long x = 0; x < w; x++) {
				out[2 * x] = even[x];
				out[2 * x + 1] = odd[x];
			}
		}
}

APART void rope(float *out, const float *in, long heads, long pairs, long w) {
	for (long head = 0; head < heads; head++)
		for (long part = 0; part < 2; part++)
			for (long pair = 0; pair < pairs; pair++, out += w) memcpy(out, in + ((head * pairs + pair) * 2 + part) * w, w * sizeof *out);
}

APART void split_qkv(float *q, float *k, float *v, const float *in, long head) {
	for (long group = 0; group < 2; group++, in += 5 * head) {
		memcpy(q + 3 * group * head, in, 3 * head * sizeof *in);
		memcpy(k + group * head, in + 3 * head, head * sizeof *in);
		memcpy(v + group * head, in + 4 * head, head * sizeof *in);
	}
}

APART void stft_frames(float *out, const float *signal, const float *taper, long n, long length) {
	for (long start = -length / 2; start + length <= n + length / 2; start += 4, out += length) {
		if (start >= 0 && start + length <= n) {
			for (long i = 0; i < length; i++) out[i] = signal[start + i] * taper[i];
			continue;
		}
		for (long i = 0; i < length; i++) {
			long at = labs(start + i);
			out[i] = signal[at < n ? at : 2 * n - 2 - at] * taper[i];
		}
	}
}

APART void unpack_nibbles(float *out, const uint8_t *packed, const float *scales, long rows, long bytes) {
	for (long r = 0; r < rows; r++, out += 2 * bytes, packed += bytes) {
		float scale = scales[r];
		for (long i = 0; i < bytes; i++) {
			uint8_t b = packed[i];
			out[2 * i] = ((float)(b & 15) - 8) * scale;
			out[2 * i + 1] = ((float)(b >> 4) - 8) * scale;
		}
	}
}

APART void windows(float *out, const float *in, long rows, long columns, long c) {
	long h = 4 * rows, w = 4 * columns;
	for (long r = 0; r < rows; r++)
		for (long col = 0; col < columns; col++)
			for (long y = 0; y < 4; y++)
				for (long x = 0; x < 4; x++, out += c)
					memcpy(out, in + ((4 * r + y + 2) % h * w + (4 * col + x + 2) % w) * c, c * sizeof *out);
}

enum { MOST = 1 << 18 }; // elements of a buffer
static float in[MOST], out[MOST], want[MOST];
static uint8_t packed[MOST];
static int32_t table[MOST];
static double seconds;

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + t.tv_nsec * 1e-9;
}

// ROUND times some calls, and lowers least to the nanoseconds of one.
#define ROUND(least, calls, call) \
	{ \
		double start = now(); \
		for (int k = 0; k < calls; k++) call; \
		double taken = (now() - start) * 1e9 / (calls); \
		least = taken < least ? taken : least; \
	}

// The two sides take turns, so that both meet the same disturbances. Each writes n elements.
#define COMPARE(length, generated, by_hand) \
	{ \
		long n = length; \
		double ours = 1e18, theirs = 1e18; \
		by_hand; \
		memcpy(want, out, n * sizeof *out); \
		memset(out, 0, sizeof out); \
		if (generated || memcmp(out, want, n * sizeof *out)) { \
			fprintf(stderr, "%s differs\n", line); \
			exit(1); \
		} \
		for (double begin = now(); now() - begin < seconds;) { \
			ROUND(ours, 1 + 20000 / n, generated) \
			ROUND(theirs, 1 + 20000 / n, by_hand) \
		} \
		printf("%-32s %9.0f ns %9.0f ns %5.2f\n", line, ours, theirs, ours / theirs); \
	}

// compare runs one line of shapes.txt.
static void compare(const char *line) {
	char name[32];
	long a = 0, b = 0, c = 0, d = 0, e = 0;
	sscanf(line, "%31s %ld %ld %ld %ld %ld", name, &a, &b, &c, &d, &e);
	if (!strcmp(name, "bit-reversal"))
		COMPARE(16, tlc_bit_reversal(out, n, in, n, 4), bit_reversal(out, in))
	if (!strcmp(name, "im2col"))
		COMPARE(a * ((b + 1) / 2) * ((c + 1) / 2) * 9 * d, tlc_im2col(out, n, in, a * b * c * d, 4, a, b, c, d), im2col(out, in, a, b, c, d))
	if (!strcmp(name, "merge-heads"))
		COMPARE(a * b * c, tlc_merge_heads(out, n, in, n, 4, a, b, c), merge_heads(out, in, a, b, c))
	if (!strcmp(name, "padded-blocks"))
		COMPARE((a + 3) / 4 * ((b + 3) / 4) * 16, tlc_padded_blocks(out, n, in, a * b, 4, a, b), padded_blocks(out, in, a, b))
	if (!strcmp(name, "paged-cache"))
		COMPARE(a * b * c * d * e, tlc_paged_cache(out, n, in, 32 * a * b * c, table, d * e, 4, 32, a, b, c, d, e),
			paged_cache(out, in, table, a, b, c, d, e))
	if (!strcmp(name, "patches"))
		COMPARE(16 * a * b * c, tlc_patches(out, n, in, n, 4, a, b, c), patches(out, in, a, b, c))
	if (!strcmp(name, "pixel-shuffle"))
		COMPARE(4 * a * b * c, tlc_pixel_shuffle(out, n, in, n, 4, a, b, c), pixel_shuffle(out, in, a, b, c))
	if (!strcmp(name, "rope"))
		COMPARE(128 * a * b, tlc_rope(out, n, in, n, 4, a, b), rope(out, in, a, 64, b))
	if (!strcmp(name, "split-qkv")) {
		long head = a * b;
		float *key = out + 6 * head, *value = out + 8 * head;
		COMPARE(10 * head, tlc_split_qkv(out, 6 * head, key, 2 * head, value, 2 * head, in, n, 4, a, b), split_qkv(out, key, value, in, head))
	}
	if (!strcmp(name, "stft-frames"))
		COMPARE(((a - b % 2) / 4 + 1) * b, tlc_stft_frames(out, n, in, a, in, b, a, b), stft_frames(out, in, in, a, b))
	if (!strcmp(name, "unpack-nibbles"))
		COMPARE(2 * a * b, tlc_unpack_nibbles(out, n, packed, a * b, in, a, a, b), unpack_nibbles(out, packed, in, a, b))
	if (!strcmp(name, "windows"))
		COMPARE(16 * a * b * c, tlc_windows(out, n, in, n, 4, a, b, c), windows(out, in, a, b, c))
}

int main(int argc, char **argv) {
	seconds = atof(argv[argc - 1]);
	for (int i = 0; i < MOST; i++) {
		in[i] = i;
		packed[i] = i * 37;
		table[i] = i * 7 % 32;
	}
	for (char line[100]; scanf(" %99[^\n]", line) == 1;) compare(line);
	return 0;
}
