-- game.MountGMA. The broker copies the archive, has a disposable process try all that is in it, and mounts it for every worker.
local engine = ...
local delete, make_folder, open, size_of = file.Delete, file.CreateDir, file.Open, file.Size
local hash, ipairs, next, now = util.SHA256, ipairs, next, RealTime

-- The broker reads from here.
local FOLDER, LARGEST, PATIENCE = "mounting", 256 * 2 ^ 20, 30
local pending, by_file, damaged = {}, {}, {}

local function read(path, where)
	local source = open(path, "rb", where)
	if not source then return end
	local bytes = source:Read(source:Size())
	source:Close()
	return bytes
end

local function write(path, bytes)
	local target = open(path, "wb", "DATA")
	if not target then return end
	target:Write(bytes)
	target:Close()
end

function game.MountGMA(path)
	local stored = engine.text(path, 1):match("^data/(.*)")
	local where = stored and "DATA" or "GAME"
	local bytes = size_of(stored or path, where) <= LARGEST and read(stored or path, where)
	local files = bytes and engine.list_archive(bytes) and engine.take_tree()
	if not files then return false end
	local id = hash(bytes)
	if not (pending[id] or engine.is_archive_mounted(id)) then
		make_folder(FOLDER)
		write(FOLDER .. "/" .. id .. ".dat", bytes)
		if size_of(FOLDER .. "/" .. id .. ".dat", "DATA") ~= #bytes then return false end
		engine.run_command("mount_archive", id)
		pending[id] = { deadline = now() + PATIENCE, files = { unpack(files, 1, math.min(#files, 1024)) } }
		for _, name in ipairs(pending[id].files) do by_file[name] = pending[id] end
	end
	return true, files
end

-- Calls `func` with whether a file that MountGMA has listed is there, once that is known, and whether it was found damaged.
function engine.when_mounted(name, func)
	local archive = by_file[name]
	if not archive then return func(not damaged[name], damaged[name]) end
	archive[#archive + 1] = func
end

engine.on("frame", function()
	for id, archive in next, pending do
		local is_mounted = engine.is_archive_mounted(id)
		-- The broker takes away a copy that it refuses, and renames one that is damaged.
		if is_mounted or now() > archive.deadline or size_of(FOLDER .. "/" .. id .. ".dat", "DATA") < 0 then
			pending[id] = nil
			delete(FOLDER .. "/" .. id .. ".dat")
			local is_damaged = size_of(FOLDER .. "/" .. id .. ".damaged.dat", "DATA") >= 0 or nil
			delete(FOLDER .. "/" .. id .. ".damaged.dat")
			for _, name in ipairs(archive.files) do by_file[name], damaged[name] = nil, is_damaged end
			for _, func in ipairs(archive) do engine.invoke(func, is_mounted, is_damaged) end
			-- A callback may have mounted another.
			return
		end
	end
end)
