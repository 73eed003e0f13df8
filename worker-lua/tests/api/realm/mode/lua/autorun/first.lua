Order = { GAMEMODE == nil and "autorun" }
