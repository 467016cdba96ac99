package schema

import (
	"errors"
	"fmt"
	"slices"
)

// A Table is an ordered list of keys with distinct names.
type Table []*Key

// Lookup returns the key called name, or nil.
func (t Table) Lookup(name string) *Key {
	if i := slices.IndexFunc(t, func(k *Key) bool { return k.Name == name }); i >= 0 {
		return t[i]
	}
	return nil
}

// Filter returns the keys for which keep returns true.
func (t Table) Filter(keep func(*Key) bool) Table {
	return slices.DeleteFunc(slices.Clone(t), func(k *Key) bool { return !keep(k) })
}

// InScope returns the keys that are allowed in scope.
func (t Table) InScope(scope Scope) Table {
	return t.Filter(func(k *Key) bool { return k.Scope&scope != 0 })
}

// Names returns the name of each key.
func (t Table) Names() []string {
	names := make([]string, len(t))
	for i, key := range t {
		names[i] = key.Name
	}
	return names
}

// Override returns base followed by overrides, without the values of base that the overrides replace.
func (t Table) Override(base, overrides Values) Values {
	base = slices.Clone(base)
	for _, later := range overrides {
		key := t.Lookup(later.Key)
		base = slices.DeleteFunc(base, func(earlier Value) bool {
			switch {
			case earlier.Key != later.Key:
				return key != nil && slices.Contains(key.OverriddenKeys, earlier.Key)
			case key != nil && key.ListEntryID != nil:
				return key.ListEntryID(later.Text) == key.ListEntryID(earlier.Text)
			}
			return true
		})
	}
	return append(base, overrides...)
}

// Parse stores values in d, in order. It returns an error for the first that is invalid or has no key in t.
func (t Table) Parse(d *Draft, values Values) error {
	for _, v := range values {
		key := t.Lookup(v.Key)
		if key == nil || key.Parse == nil {
			return fmt.Errorf("%s is not a key of %s scenario", v.Location(), d.Definition.NameWithArticle())
		}
		if err := key.Parse(d, v.Text); err != nil {
			return key.NewValueError(v, err)
		}
	}
	return nil
}

// Validate checks d.Explicit, which must have been parsed, against each key's Requires and Validate.
func (t Table) Validate(d *Draft) error {
	for _, v := range d.ExplicitValues {
		key := t.Lookup(v.Key)
		if err := key.CheckRequirements(d.RootConfig()); err != nil {
			return fmt.Errorf("%s %w", key.FormatLocation(v), err)
		}
		// Of several values for a key that is not a list, only the last takes effect.
		if key.Validate != nil && (key.ValueType == ListType || v == d.ExplicitValues.Get(v.Key)) {
			if err := key.Validate(key, v, d); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckRequirements returns an error if k does not apply to c. The caller prefixes the message with the key.
func (k *Key) CheckRequirements(c *Config) error {
	switch {
	case k.ControlsPlayback && !c.IsSimulated():
		return errors.New("cannot pause or slow a real run: use a step with at")
	case k.CheckApplicable != nil:
		return k.CheckApplicable(c)
	}
	return nil
}
