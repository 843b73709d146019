"""A scripted gateway: the demo provider, and the strict server of the tests."""
