package filejob

// Options are what every job takes. The zero value gives the command's defaults, and says nothing.
type Options struct {
	Threads int   // 0 means one for each processor
	Memory  int64 // in bytes; 0 means half of what the machine or its cgroup allows
	// Format names the format of the outputs, whatever their extensions say.
	Format string
	// Overwrite allows a target that is a store, or a folder that is not empty.
	Overwrite bool
	// DryRun finds every error that the headers show, and writes nothing.
	DryRun bool
	Store  StoreOptions

	// These may be nil, and may be called from any goroutine.
	Note, Warn func(message string)
	Progress   func(done, total int64) // in bytes of output

	wave *waveMember // nil unless the job is one file of a batch
}

// withListeners returns the options with a function that does nothing for each that is nil.
func (o Options) withListeners() Options {
	if o.Note == nil {
		o.Note = func(string) {}
	}
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	if o.Progress == nil {
		o.Progress = func(int64, int64) {}
	}
	return o
}
