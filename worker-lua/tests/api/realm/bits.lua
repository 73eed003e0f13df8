-- with: both
-- with: server
test.equal(MAX_EDICT_BITS, 13)
assert(2 ^ MAX_PLAYER_BITS > game.MaxPlayers() and 2 ^ (MAX_PLAYER_BITS - 1) <= game.MaxPlayers())
