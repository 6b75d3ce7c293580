"""The dimensions of facebook/dinov2-small."""

#: The side in pixels of the square that becomes one token.
TILE = 14
#: The number of values in a token.
WIDTH = 384
HEADS = 6
LAYERS = 12
#: Positions were learnt for a square of this many tiles a side.
TRAINED_GRID = 37
#: Tokens are stored as int8 in steps of this. Their values spread by 2.5 and rarely pass 20.
TOKEN_UNIT = 0.2
