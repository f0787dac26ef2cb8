"""The ordering policies, each of which plans the order of a pool."""
