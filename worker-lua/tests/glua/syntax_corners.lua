-- Where GLua meets what else LuaJIT's parser knows. Prints "ok" last.
local function run(source) return CompileString(source, "corner", false)() end
local function refused(source) return isstring(CompileString(source, "corner", false)) end

local const, global, close = 1, 2, 3
assert(const + global + close == 6 && ({ const = 4 }).const == 4)
assert(refused("local continue = 1") && refused("for i = 1, 2 do local function f() continue end end"))
assert(refused("repeat if true then continue end local late = 1 until late"))
assert(run("local n = 0 for i = 1, 3 do if i == 2 then continue; end n = n + i end return n") == 4)
assert(refused("return ({}).continue") && refused("goto continue ::continue::") && run("local continue2, \195continue = 1, 2 return 3") == 3)
assert(run("local n = 0 for i = 1, 3 do if i == 2 then continue end if i == 3 then goto last end n = n + i ::last:: end return n") == 1)
assert(run("local n = 0 for i = 1, 3 do repeat continue until true n = n + i end return n") == 6)
assert(run("local n = 0 while n < 3 do n = n + 1 for _ = 1, 2 do break end continue end return n") == 3)

-- Each turn has variables of its own, in compiled code too.
local kept, turn = {}, 0
repeat
	turn = turn + 1
	local own = turn
	kept[turn] = function() return own end
	if turn % 2 == 0 then continue end
until own >= 500
assert(kept[1]() == 1 && kept[2]() == 2 && kept[498]() == 498 && turn == 500)

assert(run("return 1 /*/ still a comment */ + 1") == 2 && run("return 4 //* a line comment\n/ 2") == 2)
assert(run("return 'a\\z\n   //b'") == "a//b" && run("return 'a\\\r\n/*'") == "a\n/*" && run("return '\\\\' // '") == "\\")
assert(run("return ({ a = 1 })[ [[a]] ] //]]") == 1 && run("return 1 --[=[ /* ]=] + 1 --[ /*\n + 1") == 3)
assert(run("return !!!nil") == true && run("return 1 !=-1") == true && run("return !#'' == false") == true)
assert(run("return nil||false||'c'..'d'") == "cd" && run("return 1&&2||3") == 2)
assert(refused("return 1 /* open") && refused("return 1 ! = 2") && refused("return 1 */"))
assert(select(2, pcall(run, "// one\r\n/* two\rthree */ error('here')")):find(":3: here", 1, true))
assert(run("\239\187\191// first\nreturn 1") == 1 && run("local \255\254 = 2 return \255\254") == 2)
print("ok")
