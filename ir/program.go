package ir

// A Program is a program's statements, with names and patterns checked but no shape known.
type Program struct {
	Source *Source
}

// A Call is a source or a step as the program writes it.
type Call struct {
	Pos Pos
}
