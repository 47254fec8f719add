package draw

import "math"

// A colour is red, green and blue in sRGB. Each is light enough to carry black text.
type colour [3]uint8

// grey is for an element that its source's panel does not show.
var grey = colour{0xc8, 0xcd, 0xd3}

// colour returns an element's colour: the hue changes across its source's grid, and it darkens
// downwards. Several sources share out the hues, with a space between them.
func (s *source) colour(index []int64, sources int) colour {
	across, inColumn := s.share(s.across, index)
	down, inRow := s.share(s.down, index)
	if !inColumn || !inRow {
		return grey
	}
	if len(s.cols) == 1 {
		across = down
	}
	const firstHue, hues = 10, 310 // degrees: from red to violet, so that the ends differ
	turn := (float64(s.number) + across) / float64(sources)
	if sources > 1 {
		turn = (float64(s.number) + 0.2 + 0.6*across) / float64(sources)
	}
	return oklch(0.95-0.29*down, 0.045+0.115*down, firstHue+hues*turn)
}

// oklch converts from Oklab's lightness, chroma and hue, in which equal steps look equal.
func oklch(lightness, chroma, degrees float64) (c colour) {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	a := chroma * cos
	b := chroma * sin
	cube := func(x float64) float64 { return x * x * x }
	l := cube(lightness + 0.3963377774*a + 0.2158037573*b)
	m := cube(lightness - 0.1055613458*a - 0.0638541728*b)
	s := cube(lightness - 0.0894841775*a - 1.2914855480*b)
	for k, linear := range []float64{
		4.0767416621*l - 3.3077115913*m + 0.2309699292*s,
		-1.2684380046*l + 2.6097574011*m - 0.3413193965*s,
		-0.0041960863*l - 0.7034186147*m + 1.7076147010*s,
	} {
		c[k] = uint8(math.Round(255 * math.Pow(min(max(linear, 0), 1), 1/2.2)))
	}
	return c
}
