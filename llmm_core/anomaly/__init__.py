"""The task of finding defects, from good parts alone or with a few bad ones."""
