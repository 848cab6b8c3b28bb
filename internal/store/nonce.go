package store

import "context"

// Used reports whether UseOnce has been given a nonce that has not expired.
func (s *Store) Used(ctx context.Context, nonce string) (bool, error) {
	return scanValue[bool](s.reader.row(ctx, `SELECT EXISTS (SELECT 1 FROM nonces WHERE nonce = ?)`, nonce))
}
