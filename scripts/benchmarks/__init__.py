"""Each measures lexgraft beside a peer, in one run and with equal threads."""
