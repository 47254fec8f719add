package ir

// A Source is a program's text, kept for messages.
type Source struct {
	Name, Text string
}

// A Pos is a place in a Source. Lines and columns count from 1, columns in characters. The zero
// Pos is no place.
type Pos struct {
	Line, Column int32
}
