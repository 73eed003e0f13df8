-- The file library and File.
local engine = ...
local ffi, number, text = engine.ffi, engine.number, engine.text
local about, close = engine.file_about, engine.file_close
local extent, read, write = engine.file_extent, engine.file_read, engine.file_write
local error, gmatch, huge, match, max, remove = error, string.gmatch, math.huge, string.match, math.max, table.remove
local ipairs, pairs, sort, sub, tonumber, tostring = ipairs, pairs, table.sort, string.sub, tonumber, tostring

local file, meta = engine.library("file"), engine.new_class("File", 34)
local handles = setmetatable({}, { __mode = "k" })

local function names_in(listing)
	local names = {}
	for name in gmatch(listing, "([^/]+)/") do names[#names + 1] = name end
	return names
end

-- For the engine's own files, where the path id `false` is its settings folder.
function engine.find_files(pattern, id)
	local files, folders = engine.file_find(pattern, id)
	if files then return names_in(files), names_in(folders) end
end

function engine.read_file(path, id)
	local handle = engine.file_open(path, id, "r")
	if not handle then return nil end
	local content = read(handle, huge)
	close(handle)
	return content or ""
end

function engine.write_file(path, id, content, mode)
	local handle = engine.file_open(path, id, mode or "w")
	if not handle then return false end
	write(handle, content)
	return (close(handle))
end

-- Old scripts pass a boolean.
local function path_id(id)
	if id == true then return "GAME" end
	return id and text(id, 2) or "DATA"
end

function file.Exists(path, id) return about(text(path, 1), path_id(id)) ~= nil end
function file.IsDir(path, id) return about(text(path, 1), path_id(id)) == true end
function file.CreateDir(path) engine.file_create_folder(text(path, 1), "DATA") end
function file.Delete(path) return (engine.file_delete(text(path, 1), "DATA")) end
function file.Rename(from, to) return (engine.file_rename(text(from, 1), "DATA", text(to, 2))) end

function file.Size(path, id)
	local _, size = about(text(path, 1), path_id(id))
	return size or -1
end

local function time_of(path, id)
	local _, _, time = about(text(path, 1), path_id(id))
	return time or 0
end
file.Time = time_of

local function reorder(names, folder, id, sorting)
	local keys, descends = {}, sub(sorting, 5) == "desc"
	for index, name in ipairs(names) do
		keys[name] = sub(sorting, 1, 4) == "date" and time_of(folder .. name, id) + index / 2 ^ 20 or index
	end
	sort(names, function(a, b) return descends and keys[a] > keys[b] or not descends and keys[a] < keys[b] end)
end

function file.Find(pattern, id, sorting)
	local files, folders = engine.find_files(text(pattern, 1), path_id(id))
	if files and sorting and sorting ~= "nameasc" then
		local folder = match(pattern, "^.*[/\\]") or ""
		reorder(files, folder, id, text(sorting, 3))
		reorder(folders, folder, id, sorting)
	end
	return files, folders
end

function file.Open(path, mode, id)
	local kind = match(text(mode, 2), "^[rwa]")
	local handle = kind and engine.file_open(text(path, 1), path_id(id), kind)
	if not handle then return nil end
	local object = engine.new_object(meta, close, handle)
	handles[object] = handle
	return object
end

local READ_OK, READ_FAILED = 0, -1
local waiting = {}

local function finish_reading(path, id, callback)
	local content = engine.read_file(path, path_id(id))
	engine.invoke(callback, path, id, content and READ_OK or READ_FAILED, content)
end

function file.AsyncRead(path, id, callback, at_once)
	engine.expect(callback, "function", 3)
	local job = { text(path, 1), text(id, 2), callback }
	if at_once then finish_reading(job[1], job[2], callback) else waiting[#waiting + 1] = job end
	return READ_OK
end

-- A few in each frame, so that a long list costs none of them much.
engine.on("frame", function()
	for _ = 1, 16 do
		local job = remove(waiting, 1)
		if not job then return end
		finish_reading(job[1], job[2], job[3])
	end
end)

local function handle_of(object) return handles[object] or error("Tried to use a NULL File!", 3) end

function meta:__tostring() return handles[self] and "File" or "File [NULL]" end

function meta:Close()
	if handles[self] then close(handles[self]) end
	handles[self] = nil
end

-- Scripts can call `__gc`. As a field of the metatable, it would run wherever the collector does.
function meta.__index(_, key) return meta[key == "__gc" and "Close" or key] end

function meta:Flush() engine.file_flush(handle_of(self)) end
function meta:Read(length) return (read(handle_of(self), max(number(length, 1, huge), 0))) end
function meta:ReadLine() return (read(handle_of(self))) end
function meta:Write(content) write(handle_of(self), text(content, 1)) end
function meta:Seek(position) engine.file_seek(handle_of(self), number(position, 1)) end
function meta:Skip(length) engine.file_seek(handle_of(self), extent(handles[self]) + number(length, 1)) end
function meta:Tell() return (extent(handle_of(self))) end

function meta:Size()
	local _, size, is_reading = extent(handle_of(self))
	return is_reading and size or 0
end

function meta:EndOfFile()
	local position, size = extent(handle_of(self))
	return position >= size
end

local cell = ffi.new([[union {
	uint8_t Byte; int16_t Short; uint16_t UShort; int32_t Long; uint32_t ULong; uint64_t UInt64; float Float; double Double;
	uint32_t halves[2];
}]])

local function take(object, size)
	local bytes = read(handle_of(object), size)
	if not bytes or #bytes < size then return false end
	ffi.copy(cell, bytes, size)
	return true
end

-- LuaJIT keeps every other type among the NaNs, so a file's own NaN must never be loaded.
local function is_nan(size)
	if size == 4 then return cell.ULong % 2 ^ 31 > 0x7F800000 end
	local high = cell.halves[1] % 2 ^ 31
	return high > 0x7FF00000 or high == 0x7FF00000 and cell.halves[0] ~= 0
end

for name, size in pairs({ Byte = 1, Short = 2, UShort = 2, Long = 4, ULong = 4, Float = 4, Double = 8 }) do
	local is_whole = name ~= "Float" and name ~= "Double"
	meta["Read" .. name] = function(self)
		if not take(self, size) then return nil end
		if not is_whole and is_nan(size) then return 0 / 0 end
		return cell[name]
	end
	meta["Write" .. name] = function(self, value)
		-- PAC3 writes a string of bytes so, which the game takes for zero.
		value = engine.raw_type(value) == "string" and (tonumber(value) or 0) or number(value, 1)
		-- The low bytes of a wide integer, so that any number wraps around.
		if is_whole then cell.UInt64 = ffi.cast("int64_t", value) else cell[name] = value end
		write(handle_of(self), ffi.string(cell, size))
	end
end

function meta:ReadBool() if take(self, 1) then return cell.Byte ~= 0 end end
function meta:WriteBool(value) write(handle_of(self), value and "\1" or "\0") end
function meta:ReadUInt64() return take(self, 8) and sub(tostring(cell.UInt64), 1, -4) or nil end

function meta:WriteUInt64(value)
	local digits = match(text(value, 1), "%d*")
	cell.UInt64 = 0
	for digit in gmatch(digits, ".") do cell.UInt64 = cell.UInt64 * 10 + tonumber(digit) end
	write(handle_of(self), ffi.string(cell, 8))
end
