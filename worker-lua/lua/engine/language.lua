-- The language library. Keys match in any case, with or without a leading "#".
local engine = ...
local byte, lower, sub, text = string.byte, string.lower, string.sub, engine.text

local language = engine.library("language")
local added, mounted = {}, nil

local function key_of(name) return (lower(byte(name) == 35 and sub(name, 2) or name)) end

-- An unknown phrase is its own name.
function engine.phrase(name)
	name = text(name, 1)
	if not mounted then
		engine.load_phrases()
		mounted = engine.take_tree()
	end
	local key = key_of(name)
	return added[key] or mounted[key] or name
end
language.GetPhrase = engine.phrase

function Localize(name, default)
	local phrase = engine.phrase(name)
	return phrase == name and default or phrase
end

function language.Add(name, phrase) added[key_of(text(name, 1))] = text(phrase, 2) end
