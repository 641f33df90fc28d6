"""The context encoder: a small network that reads each word among its neighbours."""
