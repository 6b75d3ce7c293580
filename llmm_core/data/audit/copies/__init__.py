"""The steps by which `duplicates` finds copies: proposals, their verification, and bursts."""
