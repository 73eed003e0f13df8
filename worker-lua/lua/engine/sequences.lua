-- What an entity plays: sequences, layers and pose parameters.
local engine = ...
local ENTITY = engine.new_class("Entity")
local handle, number, text, angle, vector = engine.checked_handle, engine.number, engine.text, engine.new_angle, engine.new_vector
local activity_name, activity_number, names_of = engine.activity_name, engine.activity_number, engine.sequence_names
local count_of, duration, layer, set_layer = engine.sequence_count, engine.sequence_duration, engine.layer, engine.set_layer
local about_parameter, find_sequence, travel = engine.about_parameter, engine.find_sequence, engine.sequence_travel
local now, ipairs, max, min, random, select, type = CurTime, ipairs, math.max, math.min, math.random, select, engine.raw_type

local MAIN, SEQUENCE, CYCLE, RATE, WEIGHT = false, 1, 2, 3, 4
-- An entity that nobody has advanced for longer goes on by no more than this.
local LONGEST_ADVANCE = 0.2
local INFO = {
	"actweight", "flags", "numevents", "numblends", "fadeintime", "fadeouttime", "localentrynode", "localexitnode", "nodeflags",
	"lastframe", "nextseq", "pose", "cycleposeindex",
}

for field, name in ipairs({ "Sequence", "Cycle", "PlaybackRate", "Weight" }) do
	ENTITY["GetLayer" .. name] = function(self, id) return select(field, layer(handle(self), number(id, 1))) or 0 end
	ENTITY["SetLayer" .. name] = function(self, id, value) set_layer(handle(self), number(id, 1), field, number(value, 2)) end
end

function ENTITY:IsValidLayer(id) return (select(WEIGHT, layer(handle(self), number(id, 1))) or 0) > 0 end

local function layer_duration(self, id) return duration(handle(self), layer(handle(self), number(id, 1)) or -1) or 0 end

function ENTITY:GetLayerDuration(id)
	local rate = select(RATE, layer(handle(self), number(id, 1)))
	return layer_duration(self, id) / (rate and rate ~= 0 and rate or 1)
end

function ENTITY:SetLayerDuration(id, seconds)
	if number(seconds, 2) > 0 then set_layer(handle(self), id, RATE, layer_duration(self, id) / seconds) end
end

local function present(self) return select(SEQUENCE, layer(handle(self), MAIN)) or 0 end
ENTITY.GetSequence = present
function ENTITY:GetCycle() return select(CYCLE, layer(handle(self), MAIN)) or 0 end
function ENTITY:SetCycle(cycle) set_layer(handle(self), MAIN, CYCLE, number(cycle, 1)) end
function ENTITY:GetPlaybackRate() return select(RATE, layer(handle(self), MAIN)) or 1 end
function ENTITY:SetPlaybackRate(rate) set_layer(handle(self), MAIN, RATE, number(rate, 1)) end
function ENTITY:ResetSequenceInfo() set_layer(handle(self), MAIN, RATE, 1) end
function ENTITY:IsSequenceFinished() return engine.is_sequence_finished(handle(self)) or false end

local function sequence_given(self, sequence)
	if type(sequence) == "string" then return find_sequence(handle(self), sequence) or -1 end
	return (number(sequence, 1))
end

function ENTITY:SetSequence(sequence) engine.set_sequence(handle(self), sequence_given(self, sequence)) end
function ENTITY:ResetSequence(sequence) engine.reset_sequence(handle(self), sequence_given(self, sequence)) end
function ENTITY:SequenceDuration(sequence) return duration(handle(self), number(sequence, 1, present(self))) or 0 end

function ENTITY:LookupSequence(name)
	local posed = handle(self)
	-- The name of an activity will do.
	local sequence = find_sequence(posed, text(name, 1)) or engine.select_sequence(posed, name, 0) or -1
	return sequence, duration(posed, sequence) or 0
end

local function select_seeded(self, activity, seed)
	return engine.select_sequence(handle(self), activity_name(number(activity, 1)) or "", number(seed, 2)) or -1
end
ENTITY.SelectWeightedSequenceSeeded = select_seeded
function ENTITY:SelectWeightedSequence(activity) return (select_seeded(self, activity, random(0, 0xffffff))) end

function ENTITY:GetSequenceCount() return count_of(handle(self)) or 0 end

local function name_of(place, unknown)
	return function(self, sequence)
		return select(place, names_of(handle(self), number(sequence, 1))) or count_of(handle(self)) and unknown or "No model!"
	end
end
ENTITY.GetSequenceName, ENTITY.GetSequenceActivityName = name_of(1, "Unknown"), name_of(2, "Not Found!")
function ENTITY:GetSequenceActivity(sequence)
	return (activity_number(select(2, names_of(handle(self), number(sequence, 1))) or ""))
end

function ENTITY:GetSequenceList()
	local list = {}
	for sequence = 0, (count_of(handle(self)) or 0) - 1 do list[sequence] = names_of(handle(self), sequence) end
	return list
end

function ENTITY:GetSequenceInfo(sequence)
	local label, activity = names_of(handle(self), number(sequence, 1))
	if not label then return end
	local found = { engine.about_sequence(handle(self), sequence) }
	local info = { label = label, activityname = activity, activity = activity_number(activity), anims = {} }
	info.bbmin, info.bbmax = vector(found[1], found[2], found[3]), vector(found[4], found[5], found[6])
	for place, key in ipairs(INFO) do info[key] = found[6 + place] end
	for place = 1, #found - 6 - #INFO do info.anims[place] = found[6 + #INFO + place] end
	return info
end

function ENTITY:GetAnimCount() return engine.animation_count(handle(self)) or 0 end

function ENTITY:GetAnimInfo(animation)
	local label, fps, flags, frames = engine.about_animation(handle(self), number(animation, 1))
	return label and { label = label, fps = fps, flags = flags, numframes = frames }
end

local function movement(self, sequence, from, to)
	local x, y, z, yaw = travel(handle(self), number(sequence, 1), number(to, 3, 1))
	local a, b, c, first_yaw = travel(handle(self), sequence, number(from, 2, 0))
	if not (x and a) then return false, vector(), angle() end
	return true, vector(x - a, y - b, z - c), angle(0, yaw - first_yaw, 0)
end
ENTITY.GetSequenceMovement = movement
function ENTITY:GetSequenceMoveDist(sequence) return (select(2, movement(self, sequence)):Length()) end
function ENTITY:GetSequenceGroundSpeed(sequence) return engine.ground_speed(handle(self), number(sequence, 1)) or 0 end

function ENTITY:GetSequenceVelocity(sequence, cycle)
	local from = max(0, min(number(cycle, 2), 0.99))
	local moves, way = movement(self, sequence, from, from + 0.01)
	local seconds = moves and duration(handle(self), sequence) or 0
	return seconds > 0 and way / (0.01 * seconds) or vector()
end

local advanced_at = setmetatable({}, { __mode = "k" })

local function interval(self)
	handle(self)
	return (max(0, min(now() - (advanced_at[self] or now()), LONGEST_ADVANCE)))
end
ENTITY.GetAnimTimeInterval = interval
function ENTITY:GetAnimTime() return handle(self) and advanced_at[self] or 0 end
function ENTITY:SetAnimTime(time) advanced_at[self] = handle(self) and number(time, 1) end

function ENTITY:FrameAdvance(seconds)
	seconds = number(seconds, 1, 0)
	engine.advance_animation(handle(self), seconds ~= 0 and seconds or interval(self))
	advanced_at[self] = now()
end

function ENTITY:UseClientSideAnimation() engine.play_locally(handle(self)) end
function ENTITY:SetIK(is_on) engine.set_ik(handle(self), is_on) end

local function parameter_given(self, parameter)
	if type(parameter) == "number" then return parameter end
	return engine.find_parameter(handle(self), text(parameter, 1)) or -1
end

function ENTITY:LookupPoseParameter(name) return (parameter_given(self, text(name, 1))) end
function ENTITY:GetNumPoseParameters() return engine.parameter_count(handle(self)) or 0 end
function ENTITY:GetPoseParameter(parameter) return about_parameter(handle(self), parameter_given(self, parameter)) or 0 end
function ENTITY:GetPoseParameterName(id) return select(4, about_parameter(handle(self), number(id, 1))) or "" end
function ENTITY:SetPoseParameter(parameter, value)
	engine.set_pose_parameter(handle(self), parameter_given(self, parameter), number(value, 2))
end
function ENTITY:ClearPoseParameters() engine.clear_parameters(handle(self)) end

function ENTITY:GetPoseParameterRange(parameter)
	local _, first, last = about_parameter(handle(self), parameter_given(self, parameter))
	return first or 0, last or 1
end

function ENTITY:GetBoneController(id) return engine.controller(handle(self), number(id, 1)) or 0 end
function ENTITY:SetBoneController(id, value) engine.set_controller(handle(self), number(id, 1), number(value, 2)) end
