"""The `demo` provider: a scripted gateway. The tests build their strict one on it."""
