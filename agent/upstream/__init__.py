"""Getting the store to a hub, by network or USB stick. The formats are in docs/bundle-format.md.

Only `agent.upstream.decode`, which the hub uses, imports numpy.
"""
