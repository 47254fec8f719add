package pickle

import "slices"

func nothing(*machine, any, []any) error { return nil }

func pushOperand(m *machine, operand any, _ []any) error { return m.push(operand) }

func constant(value any) action {
	return func(m *machine, _ any, _ []any) error { return m.push(value) }
}

func (m *machine) mark(any, []any) error {
	m.marks = append(m.marks, len(m.stack))
	return nil
}

func (m *machine) twice(_ any, taken []any) error {
	m.stack = append(m.stack, taken[0], taken[0])
	return nil
}

func (m *machine) stackGlobal(_ any, taken []any) error {
	module, isModule := taken[0].(string)
	name, isName := taken[1].(string)
	if !isModule || !isName {
		return errMisfit
	}
	// The parts may be shared, but each joined name is new text.
	joined, err := m.in.keep([]byte(module + "." + name))
	if err != nil {
		return err
	}
	return m.push(Global(joined))
}

func (m *machine) sequence(_ any, taken []any) error {
	return m.pushContainer(&Sequence{slices.Clone(taken)})
}

func (m *machine) set(_ any, taken []any) error {
	return m.pushContainer(&Object{Class: Global("builtins.set"), Items: slices.Clone(taken)})
}

func (m *machine) dict(_ any, taken []any) error {
	if len(taken)%2 != 0 {
		return errMisfit
	}
	return m.pushContainer(&Dict{slices.Clone(taken)})
}

func (m *machine) appendItems(_ any, taken []any) error {
	switch target := m.top().(type) {
	case *Sequence:
		target.Items = append(target.Items, taken...)
	case *Object:
		target.Items = append(target.Items, taken...)
	default:
		return errMisfit
	}
	return nil
}

func (m *machine) setItems(_ any, taken []any) error {
	if len(taken)%2 != 0 {
		return errMisfit
	}
	switch target := m.top().(type) {
	case *Dict:
		target.Pairs = append(target.Pairs, taken...)
	case *Object:
		target.Pairs = append(target.Pairs, taken...)
	default:
		return errMisfit
	}
	return nil
}

// call records a class or function and its tuple of arguments. Keywords, if there are any, count as an item.
func (m *machine) call(_ any, taken []any) error {
	args, ok := taken[1].(*Sequence)
	if !ok {
		return errMisfit
	}
	return m.pushContainer(&Object{Class: taken[0], Args: args.Items, Items: slices.Clone(taken[2:])})
}

// instance records an object of Python 2's old kind, whose class is the operand or else the first value.
func (m *machine) instance(class any, taken []any) error {
	if class == nil && len(taken) > 0 {
		class = taken[0]
		taken = taken[1:]
	}
	return m.pushContainer(&Object{Class: class, Args: slices.Clone(taken)})
}

func (m *machine) build(_ any, taken []any) error {
	target, ok := m.top().(*Object)
	if !ok {
		return errMisfit
	}
	target.State = taken[0]
	return nil
}

func (m *machine) persistent(_ any, taken []any) error {
	value, err := m.resolve(taken[0])
	if err != nil {
		return err
	}
	return m.push(value)
}

// remember files the top value under the operand, or under the next number.
func (m *machine) remember(operand any, _ []any) error {
	number, given := operand.(int64)
	if !given {
		number = int64(len(m.memo))
	}
	if number >= maxMemo {
		return errTooManyValues
	}
	for int64(len(m.memo)) <= number {
		m.memo = append(m.memo, nil)
	}
	m.memo[number] = m.top()
	return nil
}

func (m *machine) recall(operand any, _ []any) error {
	number := operand.(int64)
	if number >= int64(len(m.memo)) || m.memo[number] == nil {
		return errMisfit
	}
	return m.push(m.memo[number])
}
